name: support-reply
description: A reply to a customer, judged against the policy that the agent had to hand.
version: "1"
fields: [question, context, answer]
criteria:
  accuracy:
    question: Does every fact that the reply states match the policy in the context?
    scale: ordinal
    levels:
      1: The main point contradicts the policy, or the reply promises something that the policy rules out.
      2: The main point is right, but a wrong or invented detail could cost the customer money, time or a right.
      3: Nothing is contradicted, but a condition that may apply is dropped, or a claim that matters has no support in the policy.
      4: Everything that matters matches the policy. One detail is loose in a way that would not change what the customer does.
      5: Every stated fact matches the policy, with the conditions that apply to this customer.
    rules:
      - Check amounts, deadlines, eligibility and promised actions against the context alone, not against what companies usually do.
      - If the reply gets the outcome wrong (allowed or refused, free or charged), score 1.
      - If any other error would harm a customer who acted on it, score 2.
      - With several faults, the worst one sets the score.
      - Ignore tone and missing next steps here.
    examples:
      - question: Can I return the boots that I bought three weeks ago?
        context: Unworn items can be returned within 30 days.
        answer: Yes, you can return anything within 30 days.
        score: 3
        why: The deadline is right, but "unworn" is dropped and may apply. Not a 2, as no stated detail is known to be wrong for this customer.
      - question: Can I still cancel my order?
        context: Orders can be cancelled free of charge within 2 hours of purchase.
        answer: Yes, cancelling is free, and you have 24 hours to do it.
        score: 2
        why: Cancelling is indeed free, so not a 1, but a customer who trusts the deadline will miss it.
      - question: When will my refund arrive?
        context: Refunds reach the original card in 5 to 7 business days.
        answer: It should be back on your card in about a week.
        score: 4
        why: Looser than the policy, but the customer would do nothing differently.
    edge_cases:
      - An empty or wholly off-topic reply is a 1.
      - A relevant reply that states no facts, such as a request for the order number, is a 5.
      - Where the policy is silent, saying so is accurate. Making up a rule is at most a 3.
      - Agreeing with a customer's false claim counts as stating it.
  helpfulness:
    question: How far does the reply take the customer towards solving their problem?
    scale: ordinal
    levels:
      1: It ignores or misreads the request, or turns the customer away with nowhere to go.
      2: It is on topic but generic. The customer has to ask the same thing again.
      3: It answers the main question, but leaves out a needed step or another of the customer's questions.
      4: It answers everything and gives the next step, but the customer must look up a detail or dig through padding.
      5: It answers everything, fits this customer's case, and leaves them able to act at once.
    rules:
      - List what the customer wants to know or have done, then check the reply against the list.
      - If the main request gets neither an answer nor a concrete route to one, score at most 2.
      - If another request or a needed step is missing, score at most 3.
      - Take the reply's facts as true here. Accuracy is scored apart.
      - Apologies and warmth do not raise the score. Rudeness or blame lowers it by one level.
    examples:
      - question: I was charged twice. Can you fix it, and will my order still ship?
        context: Duplicate charges are refunded on request. Orders are not affected.
        answer: Sorry about that! I have refunded the second charge.
        score: 3
        why: The main problem is solved, but the question about shipping is ignored.
      - question: How do I change my delivery address?
        context: Before dispatch, change it under Account > Orders > Edit.
        answer: You can change it yourself in your account, as long as the order has not been dispatched.
        score: 4
        why: The customer knows what to do, but has to find the page that the reply could have named.
      - question: My parcel is a week late. Where is it?
        context: After 5 days' delay, agents open a trace with the carrier.
        answer: We are so sorry. Delays can happen for many reasons, and we value your patience.
        score: 2
        why: Polite and on topic, so not a 1, but it gives no answer and no step.
    edge_cases:
      - An empty reply is a 1.
      - A refusal that the policy requires can be a 5, if it gives the reason and any option that remains.
      - A clarifying question can be a 5 when nothing can be done without it. Asking for what the customer already said is a 2.
      - A handover to another team is a 4 if it says who will act and when, and otherwise a 2.
