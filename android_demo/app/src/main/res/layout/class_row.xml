<?xml version="1.0" encoding="utf-8"?>
<LinearLayout xmlns:android="http://schemas.android.com/apk/res/android" style="@style/Row" android:gravity="center_vertical">

    <TextView android:id="@+id/label" style="@style/Text" android:layout_width="0dp" android:layout_weight="3" />

    <!-- The rows share ids, so saved state would give every bar the last one's length. -->
    <ProgressBar android:id="@+id/bar" style="@android:style/Widget.Material.ProgressBar.Horizontal"
        android:layout_width="0dp" android:layout_height="wrap_content" android:layout_weight="2"
        android:importantForAccessibility="no" android:saveEnabled="false" />

    <TextView android:id="@+id/percent" style="@style/Text"
        android:layout_width="wrap_content" android:ems="3" android:gravity="end" />
</LinearLayout>
