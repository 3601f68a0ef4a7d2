"""The parts of the trial of kills, full disks, damaged caches and broken downloads."""
