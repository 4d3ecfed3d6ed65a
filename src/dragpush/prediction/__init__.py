"""`predict` on streams of rows and on folders of files."""
