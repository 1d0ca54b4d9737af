"""What published files call each part of a question, the likeliest first."""

QUESTION = (
    "question.stem|question.text|question|text|question_stem|stem|question_text|input|inputs|prompt|problem|"
    "query|claim|statement|hypothesis|sentence|goal|ctx"
)
PASSAGE = (
    "context.contexts|passage|passages|context|contexts|article|paragraph|story|document|premise|abstract"
)
OPTIONS = (
    "options|choices|question.choices|question.options|answer_choices|answer_options|endings|candidates|"
    "alternatives|multiple_choice_targets|target_scores|mc1_targets"
)
SCORES = "target_scores|multiple_choice_scores"
DISTRACTORS = "incorrect_answers|incorrect_answer|wrong_answers|wrong_answer|distractors|distractor"

ANSWER = "answer_idx|answer|label"
"""Each row takes the first of these that it has."""
SURELY_GOLD = "gold|gold_answer|gold_label|correct_answer|ground_truth"
OTHER_ANSWERS = (
    f"answer_key|best_answer|{SURELY_GOLD}|correct|correct_option|correct_choice|answer_index|correct_index|"
    "correct_answer_num|cop|final_answer|final_decision|target|targets|answers|class|solution"
)
"""Failing those, a file takes the first of these that it has."""
INDEX = "answer_idx|answer_index|correct_index|correct_answer_num|cop"
CLASS = "label|gold_label|class|final_decision"
CLASS_NAME = "label_text|label_name"
GIVES_AWAY = (
    "answer|gold|label|target|correct|solution|truth|rationale|expla|^exp$|reason|^cot|thought|support|"
    "justif|derivation|proof|equation|formula|response|output|completion"
)
"""A pattern for the fields that hold the answer, or the way to it."""
ROW_NUMBER = r"(?:row|line|item|question|q)?(?:index|idx|id|no|nr|num|number|n|row|#)|unnamed.*|.*level0.*"

GROUP = "questions|qas|paragraphs"
"""Lists of questions that share the rest of their record."""
