"""`Project`, each operation declared once, and the replies as text."""
