"""Tables 5 and 6, and our additions taken away: `dvc repro pipeline/ablations/dvc.yaml`."""
