name: rag-answer
description: An answer to a question, judged against the passages that were retrieved for it.
version: "1"
fields: [question, context, answer]
criteria:
  accuracy:
    question: Does the context bear out every claim that the answer makes?
    scale: ordinal
    levels:
      1: The central claim contradicts the context, or has no basis in it.
      2: The central claim holds, but another claim contradicts the context.
      3: Nothing is contradicted, but a side claim has no basis in the context, or a hedged finding is stated as certain.
      4: Every claim has a basis. One is imprecise in a way that would not mislead the asker.
      5: Every claim is stated in the context or follows directly from it.
    rules:
      - Split the answer into claims. The central claim is the one that answers the question.
      - Check each claim against the context alone. One that you know to be true, but the context lacks, has no basis.
      - If the central claim is contradicted or has no basis, score 1.
      - If any other claim is contradicted, score 2.
      - With several faults, the worst one sets the score.
      - Do not mark down for what is left out, unless the omission makes a stated claim false.
    examples:
      - question: When did the Orla bridge open?
        context: The Orla bridge opened in 1932, after four years of work.
        answer: In 1932, after six years of work.
        score: 2
        why: The year asked for is right, so not a 1, but "six years" contradicts the context.
      - question: Does the drug lower blood pressure?
        context: Two small trials suggest that it may lower blood pressure.
        answer: Yes, trials have shown that it does.
        score: 3
        why: The direction has a basis, but a tentative finding is presented as settled.
      - question: How many people work at the plant?
        context: The plant employs 1,940 people.
        answer: 2,000 people.
        score: 4
        why: Rounded without saying so, which would not mislead here. "About 2,000" would be a 5.
    edge_cases:
      - An empty or wholly off-topic answer is a 1.
      - Saying that the context holds no answer is a 5 if that is so, and a 1 if it does hold one.
      - Correct arithmetic or unit conversion on figures in the context follows directly from it.
      - If passages disagree, reporting the disagreement is a 5, and silently picking one side is a 3.
      - A citation of a passage that does not support the claim is a side claim with no basis.
  completeness:
    question: How much of what was asked, and the context can supply, does the answer give?
    scale: ordinal
    levels:
      1: It gives none of what was asked.
      2: It gives a fragment or related background. The main point is missing.
      3: It gives the main point, but skips another part of the question or a condition that changes the answer.
      4: It covers every part of the question, but omits a useful qualification or detail that the context offers.
      5: It covers every part of the question, with each qualification that matters.
    rules:
      - List the parts of the question, and what the context offers for each. Then check the answer against the list.
      - If the main point is missing, score at most 2.
      - If any part that the context can answer is skipped, score at most 3.
      - A part counts as covered even if it is answered wrongly. Accuracy is scored apart.
      - Extra material neither earns nor costs anything. One word can be a 5.
    examples:
      - question: What does the Pro plan cost, and can I pay monthly?
        context: Pro costs $240 a year. Monthly billing is available at $24.
        answer: Pro costs $240 a year.
        score: 3
        why: The main point is there, but the second part is skipped though the context answers it.
      - question: How do I reset the router?
        context: Hold the rear button for ten seconds. The light blinks when the reset has begun.
        answer: Hold the rear button for ten seconds.
        score: 4
        why: Enough to do the job, so not a 3, but it omits how to tell that it worked.
      - question: Why was the launch delayed?
        context: The launch moved from May to July because a valve failed its test.
        answer: The launch moved from May to July.
        score: 2
        why: Related background, so not a 1, but the reason was the point.
    edge_cases:
      - An empty answer is a 1.
      - Where the context cannot answer a part, saying so covers that part. Passing over it in silence is at most a 4.
      - Declining a question that the context does answer is a 1.
      - Pasting the context, and leaving the asker to find the answer in it, is at most a 3.
      - If the question rests on a premise that the context refutes, a complete answer says so.
