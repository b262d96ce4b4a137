"""What a model learned before it met its cohort, in words. This loads without torch."""

from ctcore.training.summary import Summary


def transfer_text(summary: Summary) -> str:
    """Empty for a model that learned from its own cohort alone."""
    transfer, parts = summary.transfer, []
    if transfer and transfer.trust:
        parts.append(
            f"It borrows from an atlas, through {len(transfer.matched):,} features. "
            + summary.describe_atlas()
        )
    elif transfer and transfer.start:
        parts.append(
            f"It started from a model of {transfer.start}, and uses {len(transfer.matched):,} "
            "of that model's features."
        )
    if transfer and transfer.n_pretrained_on:
        parts.append(f"It was pre-trained on {transfer.n_pretrained_on:,} patients.")
    if summary.n_seen_before:
        parts.append(
            f"{summary.n_seen_before:,} of the cohort's patients were or may have been seen in "
            "that way, and are left out of every held-out figure."
        )
    return " ".join(parts)
