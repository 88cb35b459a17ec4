<?xml version="1.0" encoding="utf-8"?>
<FrameLayout xmlns:android="http://schemas.android.com/apk/res/android"
    android:layout_width="match_parent" android:layout_height="match_parent" android:background="#1A1C19">

    <TextureView android:id="@+id/preview"
        android:layout_width="match_parent" android:layout_height="match_parent" android:visibility="gone" />

    <ImageView android:id="@+id/photo"
        android:layout_width="match_parent" android:layout_height="match_parent"
        android:contentDescription="@string/photo_description" />
</FrameLayout>
