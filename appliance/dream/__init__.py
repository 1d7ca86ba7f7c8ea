"""Night work: passes propose, the grader audits, the journal applies."""
