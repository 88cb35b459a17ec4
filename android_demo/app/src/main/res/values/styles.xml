<?xml version="1.0" encoding="utf-8"?>
<resources>
    <color name="leaf">#1B5E20</color>
    <color name="paper">#F6F8F3</color>
    <color name="warning">#8C1D18</color>
    <color name="warning_paper">#FBE4E1</color>

    <style name="Leaf" parent="android:Theme.Material.Light.NoActionBar">
        <item name="android:colorAccent">@color/leaf</item>
        <item name="android:windowBackground">@color/paper</item>
        <item name="android:statusBarColor">@color/paper</item>
        <item name="android:windowLightStatusBar">true</item>
    </style>

    <style name="Text" parent="">
        <item name="android:layout_width">match_parent</item>
        <item name="android:layout_height">wrap_content</item>
        <item name="android:paddingTop">4dp</item>
        <item name="android:paddingBottom">4dp</item>
        <item name="android:textColor">#1A1C19</item>
        <item name="android:textSize">16sp</item>
    </style>

    <style name="Text.Headline">
        <item name="android:textSize">22sp</item>
        <item name="android:textStyle">bold</item>
    </style>

    <style name="Row" parent="">
        <item name="android:layout_width">match_parent</item>
        <item name="android:layout_height">wrap_content</item>
        <item name="android:baselineAligned">false</item>
        <item name="android:orientation">horizontal</item>
    </style>

    <style name="Action" parent="android:Widget.Material.Button">
        <item name="android:layout_width">0dp</item>
        <item name="android:layout_height">match_parent</item>
        <item name="android:layout_weight">1</item>
        <item name="android:minHeight">64dp</item>
        <item name="android:paddingStart">4dp</item>
        <item name="android:paddingEnd">4dp</item>
        <item name="android:textAllCaps">false</item>
    </style>

    <style name="Action.Main">
        <item name="android:backgroundTint">@color/leaf</item>
        <item name="android:textColor">@android:color/white</item>
        <item name="android:textSize">18sp</item>
    </style>
</resources>
