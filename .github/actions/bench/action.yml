name: breakeven
description: Measures CPU against GPU, fails a pull request that is slower than its base, and uploads the report

inputs:
  suites:
    description: Suite files or names, one a line. By default those in breakeven.toml, else core
  compare:
    description: Whether to compare with a baseline. By default pull requests do
    default: ${{ github.event_name == 'pull_request' }}
  baseline:
    description: The revision to compare with. By default the pull request's base
  require-gpu:
    description: Whether to fail on a runner with no GPU
    default: "true"
  args:
    description: More arguments, one a line, such as --only=sum
  program:
    description: A breakeven binary, or your own program with its command line. By default the action's own release, or a build of its commit
  history:
    description: Whether a push to the default branch adds its run to the data branch. The job needs leave to push
    default: "false"
  working-directory:
    description: The folder that holds breakeven.toml
    default: .
  artifact-name:
    description: The name of the uploaded report. Each job of a matrix needs its own
    default: breakeven-report

outputs:
  report:
    description: The folder with index.html, summary.md, results.json and the plots
    value: ${{ steps.measure.outputs.report }}

runs:
  using: composite
  steps:
    - name: Download the release that the action was named by
      if: inputs.program == ''
      id: release
      shell: bash
      working-directory: ${{ github.action_path }}/../../..
      env:
        REPOSITORY: ${{ github.action_repository }}
        REF: ${{ github.action_ref }}
      run: |
        url="$GITHUB_SERVER_URL/$REPOSITORY/releases/download/$REF"
        if [[ $REF != v[0-9]* ]] || ! sh scripts/download.sh "$url" "$RUNNER_TEMP/breakeven"; then
          echo "No release is used, so breakeven is built from the action's sources."
          echo "missing=true" >>"$GITHUB_OUTPUT"
        fi
    - name: Identify the action's sources
      if: steps.release.outputs.missing == 'true'
      id: sources
      shell: bash
      working-directory: ${{ github.action_path }}/../../..
      run: |
        digest=$(find Cargo.* build.rs peers runner shaders suites reports -type f -exec cksum {} + | sort | git hash-object --stdin)
        echo "digest=$digest" >>"$GITHUB_OUTPUT"
    - if: steps.release.outputs.missing == 'true'
      id: installed
      uses: actions/cache/restore@v6
      with:
        path: ${{ runner.temp }}/breakeven
        key: breakeven-${{ runner.os }}-${{ runner.arch }}-${{ steps.sources.outputs.digest }}
    - name: Build breakeven
      if: steps.release.outputs.missing == 'true' && steps.installed.outputs.cache-hit != 'true'
      shell: bash
      working-directory: ${{ github.action_path }}/../../..
      run: |
        rustup toolchain install 1.100 --profile minimal --no-self-update
        cargo +1.100 install --locked --path . --root "$RUNNER_TEMP/breakeven"
    # Saved at once, since a failed gate would skip the saving at the end of the job.
    - if: steps.release.outputs.missing == 'true' && steps.installed.outputs.cache-hit != 'true'
      uses: actions/cache/save@v6
      with:
        path: ${{ runner.temp }}/breakeven
        key: ${{ steps.installed.outputs.cache-primary-key }}
    - name: Measure
      id: measure
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Inputs arrive as variables, so that none of them is read as a command.
      env:
        PROGRAM: ${{ inputs.program || format('{0}/breakeven/bin/breakeven', runner.temp) }}
        COMMAND: ${{ (inputs.compare == 'true' || inputs.baseline != '') && 'compare' || 'run' }}
        ARGUMENTS: |
          ${{ inputs.baseline && format('--baseline={0}', inputs.baseline) }}
          ${{ inputs.require-gpu != 'false' && '--require-gpu' || '' }}
          ${{ inputs.args }}
          ${{ inputs.suites }}
      run: |
        report=$(mktemp -d "$RUNNER_TEMP/breakeven-report.XXXXXX")
        echo "report=$report" >>"$GITHUB_OUTPUT"
        set -- "$COMMAND" --github --out "$report"
        while IFS= read -r argument; do
          [ -z "$argument" ] || set -- "$@" "$argument"
        done <<<"$ARGUMENTS"
        "$PROGRAM" "$@"
    - name: Keep the history
      if: >-
        ${{ !cancelled() && inputs.history == 'true' && steps.measure.outputs.report != ''
        && github.event_name == 'push' && github.ref == format('refs/heads/{0}', github.event.repository.default_branch) }}
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PROGRAM: ${{ inputs.program || format('{0}/breakeven/bin/breakeven', runner.temp) }}
        REPORT: ${{ steps.measure.outputs.report }}
      run: |
        "$PROGRAM" sync --push --branch "$GITHUB_REF_NAME"
        "$PROGRAM" history --branch "$GITHUB_REF_NAME" --out "$REPORT" >"$REPORT/history.txt"
    - name: Upload the report
      if: ${{ !cancelled() && steps.measure.outputs.report != '' }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact-name }}
        path: ${{ steps.measure.outputs.report }}
        overwrite: true
