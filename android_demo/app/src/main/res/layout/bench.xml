<?xml version="1.0" encoding="utf-8"?>
<FrameLayout xmlns:android="http://schemas.android.com/apk/res/android"
    android:layout_width="match_parent" android:layout_height="match_parent" android:fitsSystemWindows="true">

    <LinearLayout android:layout_width="match_parent" android:layout_height="match_parent"
        android:keepScreenOn="true" android:orientation="vertical" android:padding="12dp">

        <TextView style="@style/Text.Headline" android:text="@string/benchmark" />

        <ScrollView android:layout_width="match_parent" android:layout_height="0dp" android:layout_weight="1">
            <TextView android:id="@+id/report" style="@style/Text"
                android:text="@string/bench_hint" android:textIsSelectable="true" />
        </ScrollView>

        <LinearLayout style="@style/Row">
            <Button android:id="@+id/start" style="@style/Action.Main" android:text="@string/bench_start" />
        </LinearLayout>
    </LinearLayout>
</FrameLayout>
