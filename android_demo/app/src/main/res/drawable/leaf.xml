<?xml version="1.0" encoding="utf-8"?>
<vector xmlns:android="http://schemas.android.com/apk/res/android"
    android:width="108dp" android:height="108dp" android:viewportWidth="108" android:viewportHeight="108">
    <path android:fillColor="#A5D6A7" android:pathData="M38,70 C30,48 46,34 74,34 C74,62 60,78 38,70 Z" />
    <path android:strokeColor="#43A047" android:strokeWidth="2.5" android:strokeLineCap="round"
        android:pathData="M34,74 L63,45" />
</vector>
