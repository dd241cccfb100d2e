name: groundedness
description: Whether an answer or summary keeps to its source.
version: "1"
fields: [context, answer]
criteria:
  grounded:
    question: Is every factual claim in the answer supported by the context?
    scale: binary
    levels:
      "no": At least one claim contradicts the context, or cannot be derived from it.
      "yes": Every claim is stated in the context, or follows from it without outside facts.
    rules:
      - Split the answer into claims. Each name, number, date, cause and comparison is a claim.
      - If any claim contradicts the context, score no.
      - If any claim needs a fact from outside the context, score no, even if you know it to be true.
      - If a claim is more certain or more general than its source ("will" for "may", "all" for "most"), score no.
      - Otherwise score yes. Omissions, style and usefulness do not count.
    examples:
      - context: The shop sold 40 bicycles in March and 60 in April.
        answer: Sales rose by half from March to April.
        score: "yes"
        why: Not stated, but it follows by arithmetic alone.
      - context: The firm changed its logo in March. Sales rose in April.
        answer: The new logo lifted sales in April.
        score: "no"
        why: Both events are in the context, but that one caused the other is not.
      - context: The conference will be held in Lisbon.
        answer: The conference will be held in Lisbon, Portugal's largest city.
        score: "no"
        why: The added fact is true, but the context does not give it.
      - context: The survey reached 1,012 adults, of whom 49% were in favour.
        answer: About half of those surveyed were in favour.
        score: "yes"
        why: The rounding is fair, and is marked as rounding.
    edge_cases:
      - An answer with no factual claim, such as an empty one, a greeting or a refusal, is a yes.
      - A statement that the context lacks something is a claim. Check it like any other.
      - If the context is empty, any factual claim about the world makes it a no.
      - Repeating an error that is in the context is a yes.
      - If passages disagree, a claim that one of them supports is supported.
      - A hedge such as "probably" does not excuse a claim that has no support.
