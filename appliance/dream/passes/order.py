"""The passes, in the order in which they run. Each sees what those before it did."""

from appliance.dream.extract.audit import audit_change as audit_extracted
from appliance.dream.night.check import check_merge
from appliance.dream.pass_result import Pass
from appliance.dream.passes import conflicts, distill, outdating, patterns, promotion, staleness
from appliance.dream.passes.duplicates import find_duplicates
from appliance.dream.passes.open_pairs import decide_open_pairs

PASSES = (
    Pass("distilling", distill.distill, share=0.15, audit_change=audit_extracted),
    Pass("duplicates", find_duplicates, share=0.4),
    # After the merges, which add to a note's standing, and before the conflicts, which it may meet in its new place.
    Pass("promotion", promotion.promote, share=0.1, audit_change=promotion.audit_change),
    Pass("outdating", outdating.find_outdated, share=outdating.SHARE),  # what it marks is in no conflict
    Pass("conflicts", conflicts.find_conflicts, share=0.6),
    Pass("open pairs", decide_open_pairs, share=0.7, audit_merge=check_merge, is_night_models=True),
    Pass("staleness", staleness.find_stale, share=0.3, audit_change=staleness.audit_change),
    Pass("patterns", patterns.find_patterns, share=0.6),
)
