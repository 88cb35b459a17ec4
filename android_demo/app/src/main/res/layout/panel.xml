<?xml version="1.0" encoding="utf-8"?>
<LinearLayout xmlns:android="http://schemas.android.com/apk/res/android"
    android:layout_width="match_parent" android:layout_height="match_parent"
    android:orientation="vertical" android:padding="8dp">

    <ScrollView android:id="@+id/answers"
        android:layout_width="match_parent" android:layout_height="0dp" android:layout_weight="1">

        <LinearLayout android:layout_width="match_parent" android:layout_height="wrap_content"
            android:orientation="vertical" android:paddingStart="4dp" android:paddingEnd="4dp">

            <TextView android:id="@+id/message" style="@style/Text"
                android:accessibilityLiveRegion="polite" android:background="@color/warning_paper"
                android:padding="8dp" android:textColor="@color/warning" />

            <TextView android:id="@+id/headline" style="@style/Text.Headline" />

            <TextView android:id="@+id/advice" style="@style/Text"
                android:accessibilityLiveRegion="polite" android:textSize="18sp" />

            <LinearLayout android:id="@+id/classes" style="@style/Row" android:orientation="vertical">
                <include layout="@layout/class_row" />
                <include layout="@layout/class_row" />
                <include layout="@layout/class_row" />
            </LinearLayout>

            <TextView android:id="@+id/plant" style="@style/Text"
                android:accessibilityLiveRegion="polite" android:textColor="@color/leaf" android:textStyle="bold" />

            <LinearLayout style="@style/Row">
                <TextView android:id="@+id/model" style="@style/Text"
                    android:layout_width="0dp" android:layout_weight="1" android:textSize="14sp" />
                <TextView android:id="@+id/time" style="@style/Text"
                    android:layout_width="wrap_content" android:textSize="14sp" />
            </LinearLayout>
        </LinearLayout>
    </ScrollView>

    <LinearLayout style="@style/Row">
        <Button android:id="@+id/camera" style="@style/Action.Main" android:text="@string/open_camera" />
        <Button android:id="@+id/pick" style="@style/Action.Main" android:text="@string/pick_photo" />
    </LinearLayout>

    <LinearLayout style="@style/Row">
        <Button android:id="@+id/new_plant" style="@style/Action" android:text="@string/new_plant" />
        <Button android:id="@+id/import_model" style="@style/Action" android:text="@string/import_model" />
        <Button android:id="@+id/built_in" style="@style/Action" android:text="@string/built_in_model" />
        <Button android:id="@+id/benchmark" style="@style/Action" android:text="@string/benchmark" />
    </LinearLayout>
</LinearLayout>
