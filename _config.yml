title: Multi-label classification, reproduced
author: the mlstudy contributors
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [".*", mlstudy, notebooks, benchmarks, data, runs, tests, tools]

# `mlstudy book` executes the notebooks under papermill before Jupyter Book sees them.
execute:
  execute_notebooks: "off"

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

latex:
  use_jupyterbook_latex: false

bibtex_bibfiles: [book/references.bib]

sphinx:
  recursive_update: true
  config:
    # Jupyter Book's list, less Thebe, whose script fails on every page.
    extensions:
      - jupyter_book
      - myst_nb
      - sphinx-mathjax-offline
      - sphinx.ext.autodoc
      - sphinx.ext.napoleon
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_design
      - sphinx_external_toc
      - sphinx_togglebutton
      - sphinxcontrib.bibtex
    language: en
    bibtex_default_style: plain
    bibtex_reference_style: author_year
    html_context: {default_mode: auto}
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_favicon: book/_static/favicon.svg
    html_theme_options:
      navbar_persistent: []  # or the theme shows two search boxes
    smartquotes_action: q  # so that -- stays two hyphens
    myst_heading_anchors: 3
    nb_code_prompt_show: Show code
    nb_code_prompt_hide: Hide code
    nb_merge_streams: true
    nb_render_markdown_format: myst
