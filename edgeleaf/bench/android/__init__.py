"""Measuring on a phone, through adb and the app."""
