"""Restoring a store from its backup, or the backup from the store."""

from contextlib import suppress

from earmark.model.records import PROJECT
from earmark.store.backups import Backups
from earmark.store.store import Store


def recover(store: Store, backups: Backups) -> None:
    """Restore whatever either copy has lost. Nothing is written if neither has lost anything."""
    # On a read-only disk, or while another process writes, a later command does it.
    with suppress(OSError):
        if backup := backups.own():
            if not backup.folder.is_dir() or backup.lacks_a_purge or backup.missing_records():
                with store.locked(wait=False):  # Giving up the lock updates the backup.
                    _settle(store, backup.restore(backup.missing_records()))
        elif backups.left_behind():
            _take_over(store, backups)


def _take_over(store: Store, backups: Backups) -> None:
    """Restore the backups of deleted stores. They go once this store's own has all that they held."""
    import shutil

    with store.locked():
        if not (found := backups.left_behind()):
            return  # Another process was quicker.
        _settle(store, [name for backup in found for name in backup.restore_all()])
        backups.update()
        for backup in found:
            shutil.rmtree(backup.folder)
    store.warn(f"Restored this project's threads from their second copy in {found[0].folder.parent}")


def _settle(store: Store, restored: list[str]) -> None:
    """Apply the purges that came back, since the store may have kept records from before them."""
    store.reload()
    if any(name.startswith(f"records/{PROJECT}/") for name in restored):
        from earmark.store.purge import apply_purges

        apply_purges(store)
