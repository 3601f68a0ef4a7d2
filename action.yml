name: Codemoor review
description: Marks the shared notes that a change made doubtful, the callers that it left behind, and new drift.

inputs:
  since:
    description: >-
      The branch, tag or commit to compare with. By default a pull request's base, the commit before a push to the
      default branch, and otherwise that branch.
    default: ""
  path:
    description: The folder of the checkout.
    default: .
  check:
    description: With false, the step passes whatever it finds.
    default: "true"

outputs:
  comment:
    description: The path of a file with the review in Markdown.
    value: ${{ steps.review.outputs.comment }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false

    # With -I, no module of the project under review is imported.
    - id: install
      name: Install Codemoor
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/codemoor"
        programs="$RUNNER_TEMP/codemoor/bin"
        if [ "$RUNNER_OS" = Windows ]; then programs="$RUNNER_TEMP/codemoor/Scripts"; fi
        "$programs/python" -I -m pip install --quiet -c "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH"
        echo "program=$programs/codemoor" >> "$GITHUB_OUTPUT"

    - name: Fetch the history
      shell: bash
      env:
        PROJECT: ${{ inputs.path }}
      run: |
        if [ "$(git -C "$PROJECT" rev-parse --is-shallow-repository)" = true ]; then
          git -C "$PROJECT" fetch --quiet --no-tags --unshallow origin '+refs/heads/*:refs/remotes/origin/*' ||
            echo "::warning::The history could not be fetched. Check out with fetch-depth: 0."
        fi

    - id: review
      name: Review the change
      shell: bash
      env:
        PROGRAM: ${{ steps.install.outputs.program }}
        PROJECT: ${{ inputs.path }}
        CHECK: ${{ inputs.check }}
        SINCE: >-
          ${{ inputs.since || github.base_ref || github.event.merge_group.base_sha
          || (github.ref_name == github.event.repository.default_branch && github.event.before)
          || github.event.repository.default_branch }}
      run: |
        export CODEMOOR_HOME="$RUNNER_TEMP/codemoor-home"
        review=("$PROGRAM" review "--path=$PROJECT")
        if [ -n "$SINCE" ]; then review+=("--since=$SINCE"); fi

        comment="$RUNNER_TEMP/codemoor-review.md"
        "${review[@]}" --format markdown > "$comment"
        cat "$comment" >> "$GITHUB_STEP_SUMMARY"
        echo "comment=$comment" >> "$GITHUB_OUTPUT"

        if [ "$CHECK" != false ]; then review+=(--check); fi
        "${review[@]}" --format github
