package org.edgeleaf.demo;

import android.Manifest;
import android.app.Activity;
import android.content.ActivityNotFoundException;
import android.content.Intent;
import android.content.pm.PackageManager;
import android.os.Bundle;
import android.view.View;
import org.edgeleaf.demo.Scanner.Action;
import org.edgeleaf.demo.bench.BenchActivity;

/** Turns taps into the {@link Scanner}'s actions. */
public final class MainActivity extends Activity implements View.OnClickListener, Scanner.Watcher {
    private Scanner scanner;
    private Viewfinder viewfinder;
    private Panel panel;
    private boolean live;

    @Override
    protected void onCreate(Bundle saved) {
        super.onCreate(saved);
        setContentView(R.layout.main);
        Scanner kept = (Scanner) getLastNonConfigurationInstance();
        scanner = kept == null ? new Scanner(getApplicationContext()) : kept;
        viewfinder = new Viewfinder(this, scanner);
        panel = new Panel(this);
        int[] buttons = {R.id.camera, R.id.pick, R.id.new_plant, R.id.import_model, R.id.built_in, R.id.benchmark};
        for (int id : buttons) {
            findViewById(id).setOnClickListener(this);
        }
    }

    @Override
    protected void onStart() {
        super.onStart();
        scanner.watch(this);
    }

    @Override
    protected void onStop() {
        scanner.watch(null);
        viewfinder.setLive(false);
        super.onStop();
    }

    @Override
    public Object onRetainNonConfigurationInstance() {
        return scanner;
    }

    @Override
    protected void onDestroy() {
        if (!isChangingConfigurations()) {
            scanner.request(Action.CLOSE, null);
        }
        super.onDestroy();
    }

    @Override
    public void onBackPressed() {
        if (live) {
            scanner.request(Action.STOP_LIVE, null);
        } else {
            super.onBackPressed();
        }
    }

    @Override
    public void show(Screen screen) {
        live = screen.live;
        viewfinder.setLive(live);
        panel.show(screen);
    }

    @Override
    public void onClick(View button) {
        int id = button.getId();
        if (id == R.id.camera && checkSelfPermission(Manifest.permission.CAMERA) != PackageManager.PERMISSION_GRANTED) {
            requestPermissions(new String[] {Manifest.permission.CAMERA}, 0);
        } else if (id == R.id.camera) {
            scanner.request(live ? Action.TAKE_PHOTO : Action.GO_LIVE, null);
        } else if (id == R.id.pick) {
            pick("image/*", Action.ADD_PHOTO);
        } else if (id == R.id.import_model) {
            pick("*/*", Action.IMPORT);
        } else if (id == R.id.built_in) {
            scanner.request(Action.USE_BUILT_IN, null);
        } else if (id == R.id.new_plant) {
            scanner.request(Action.NEW_PLANT, null);
        } else {
            startActivity(new Intent(this, BenchActivity.class));
        }
    }

    @Override
    public void onRequestPermissionsResult(int request, String[] permissions, int[] grants) {
        if (grants.length > 0) { // empty when the question was interrupted
            scanner.request(grants[0] == PackageManager.PERMISSION_GRANTED ? Action.GO_LIVE : Action.DENY_CAMERA, null);
        }
    }

    @Override
    protected void onActivityResult(int request, int result, Intent answer) {
        if (result == RESULT_OK && answer != null && answer.getData() != null) {
            scanner.request(Action.values()[request], answer.getData());
        }
    }

    private void pick(String type, Action then) {
        scanner.request(Action.STOP_LIVE, null);
        try {
            Intent picker = new Intent(Intent.ACTION_GET_CONTENT).addCategory(Intent.CATEGORY_OPENABLE).setType(type);
            startActivityForResult(picker, then.ordinal());
        } catch (ActivityNotFoundException error) {
            scanner.request(Action.NO_PICKER, null);
        }
    }
}
