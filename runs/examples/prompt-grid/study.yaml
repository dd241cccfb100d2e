# Two hosted models by two prompts, on the demo's simulated conversations and labels.
# From the project's root:
#   judgelab demo
#   judgelab run runs/examples/prompt-grid/study.yaml --dry-run
# Without --dry-run it needs OPENAI_API_KEY, and spends up to the budget.
items: ../../../judgelab-demo/items.csv
labels: ../../../judgelab-demo/labels.csv
rubric: support-reply
strata: [issue_type]
budget_usd: 2

judges:
  - type: litellm
    model: [openai/gpt-4o-mini, openai/gpt-4.1-mini]
    prompt: [direct, reasoned]
    params: {temperature: 0}
