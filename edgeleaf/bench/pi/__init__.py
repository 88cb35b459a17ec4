"""A Raspberry Pi over ssh, with nothing installed on it."""
