-- What each variant of a judge answered on a test side. Variants are told apart by their answers.
CREATE TABLE test_answers (
    variant_id  VARCHAR NOT NULL,
    criterion   VARCHAR NOT NULL,
    item_id     VARCHAR NOT NULL,
    answer      VARCHAR NOT NULL
);
