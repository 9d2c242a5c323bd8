"""Why a conflict arises, worked out from the definitions of its metrics."""
