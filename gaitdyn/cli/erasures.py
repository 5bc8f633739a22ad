"""What `gaitdyn remove` says that it has done."""

from datetime import datetime

from gaitdyn.base.names import command_line
from gaitdyn.cli.options import counted
from gaitdyn.gallery import Erasure

_NOT_COMPARED = "that could not be compared with their walks"


def as_record(erasure: Erasure) -> dict[str, object]:
    """For --json."""
    return {
        "finished": erasure.is_finished,
        "erased": {
            "walks": erasure.walks,
            "named_passages": erasure.named_passages,
            "alike_passages": erasure.alike_passages,
            "damaged_passages": erasure.damaged_passages,
            "calibration_walks": erasure.calibration_walks,
            "pages": erasure.pages,
            "drafts": erasure.drafts,
        },
        "unjudged_passages": [
            {"path": str(path), "expires": _in_iso(expires)}
            for path, expires in erasure.unjudged_passages.items()
        ],
        "unjudged_calibration_walks": erasure.unjudged_calibration_walks,
        "deleted_folders": list(map(str, erasure.deleted_folders)),
        "unreached": [
            {"path": str(each.path), "reason": each.reason, "expires": _in_iso(each.expires)}
            for each in erasure.unreached
        ],
    }


def as_lines(erasure: Erasure, gallery: str) -> list[str]:
    """What was not reached is left to the error, which has the way out."""
    erased = [
        (erasure.walks, "walk", ", with every model fitted on them"),
        (erasure.named_passages, "kept passage", " with their name"),
        (erasure.alike_passages, "kept passage", " that may show them"),
        (erasure.damaged_passages, "damaged passage", ""),
        (erasure.calibration_walks, "calibration walk", " that may show them"),
        (erasure.pages, "review page", ""),
        (erasure.drafts, "unfinished file", ""),
    ]
    lines = [f"Removed {erasure.name}" if erasure.is_finished else f"Partly removed {erasure.name}"]
    lines += [f"  erased {counted(count, noun)}{more}" for count, noun, more in erased if count]
    if unjudged := erasure.unjudged_passages:
        last = max(unjudged.values()).astimezone()
        lines.append(f"  left {counted(len(unjudged), 'kept passage')} {_NOT_COMPARED}")
        lines.append(f"    The last expires on {last:%Y-%m-%d %H:%M}. --json lists them")
    if count := erasure.unjudged_calibration_walks:
        erase_all = command_line("calibrate --erase", gallery)
        lines.append(f"  left {counted(count, 'calibration walk')} {_NOT_COMPARED}")
        lines.append(f"    Those never expire. To erase the whole calibration: {erase_all}")
    for folder in erasure.deleted_folders:
        lines.append(f"  found no folder {folder}. If it was moved, its passages are still in it")
    return lines


def _in_iso(time: datetime | None) -> str | None:
    return time.astimezone().isoformat(timespec="seconds") if time else None
