"""What every layer shares: notes, places, the access policy, time, errors, settings and the file seam."""
