"""What every JavaScript ORM needs: a script's values, followed across files, and verdicts on rows."""
