"""Why a spec cannot be met, and what would mend it."""
