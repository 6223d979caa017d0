# book/executed/NAME is notebooks/NAME.ipynb, executed by `mlstudy book`.
# book/executed/NAME-SET is the same notebook with its parameter `dataset` set to SET.
format: jb-book
root: book/index
parts:
  # - caption: Start
  - caption: Foundations
    chapters:
      - file: book/executed/task
      - file: book/executed/measures
  # - caption: Methods
  # - caption: First paper
  # - caption: Second paper
  # - caption: Beyond
  - caption: Manual
    chapters:
      - file: book/manual/glossary
      - file: book/manual/references
