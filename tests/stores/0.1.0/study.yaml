# Simulated. store.duckdb.gz is what one run of this study left in an empty store.
items: items.csv
labels: labels.csv
rubric: rubric.yaml
strata: [topic]
judges:
  - {type: recorded, file: judgments.csv}
  - {type: mock, name: live, repeats: 2, failure_rate: 0.2}
