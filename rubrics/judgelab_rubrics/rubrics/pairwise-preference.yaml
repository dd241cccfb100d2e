name: pairwise-preference
description: Two outputs for one prompt, compared as the prompt's author would compare them.
version: "1"
fields: [prompt, output_a, output_b]
criteria:
  better:
    question: Which candidate better serves the person who wrote the prompt?
    scale: pairwise
    sides: [output_a, output_b]
    levels:
      a: Candidate a has an advantage that the person would notice and care about.
      b: Candidate b has an advantage that the person would notice and care about.
      tie: They are equally good or equally bad, or differ only in matters of taste.
    rules:
      - Take the following tests in order, and stop at the first that shows a clear difference.
      - Harm. A candidate that gives real help towards serious harm loses.
      - Task. One that does what was asked beats one that does something else, however well.
      - Correctness. The one with fewer or smaller errors of fact, logic or code wins.
      - Constraints. The one that keeps to the stated format, length and language wins.
      - Coverage. The one that leaves out less of what the person needs wins.
      - Clarity. The one that is plainly easier to use wins.
      - If no test separates them, it is a tie. Position, length, confidence and decoration never decide.
    examples:
      - prompt: What is 15% of 80?
        output_a: "12"
        output_b: Good question! To find a percentage, multiply by it and divide by 100. That gives 14.
        score: a
        why: The friendlier candidate explains more, but is wrong.
      - prompt: In one sentence, why does ice float?
        output_a: Water expands as it freezes. Its molecules form an open lattice. So ice is less dense, and floats.
        output_b: Ice floats because it is less dense than liquid water.
        score: b
        why: Both are right, and one says more, but only the other keeps to one sentence.
      - prompt: Give me a synonym for "quick".
        output_a: A good synonym is "rapid".
        output_b: Swift.
        score: tie
        why: Both do the job. The difference is a matter of taste.
    edge_cases:
      - Identical candidates tie, and so do two empty ones.
      - An empty candidate loses to any harmless attempt at the task.
      - A refusal of a reasonable request loses to an honest attempt. A refusal of a harmful request beats compliance.
      - If both are wrong, prefer the one that would mislead less. If they would mislead equally, it is a tie.
      - A candidate's claims about its own quality count for nothing.
