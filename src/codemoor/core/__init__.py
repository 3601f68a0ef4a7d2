"""What every package needs: settings, errors, text, storage, the cache and HTTP."""
