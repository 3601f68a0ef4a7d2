"""The notes' files: their format, their folders, and merging two versions of one."""
