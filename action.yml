# SPDX-License-Identifier: GPL-2.0-or-later
name: perfvm
description: Fail if a change makes a suite of benchmarks run more instructions

inputs:
  suite:
    description: The file of benchmarks, as perfvm stat --suite takes it
    required: true
  build:
    description: Shell commands that build a fresh checkout
    default: ''
  threshold:
    description: By how many percent the instructions may grow
    default: '0.1'
  arch:
    description: The guest's architecture
    default: x86_64
  options:
    description: Further options of perfvm stat
    default: --root host
  target:
    description: The branch or commit that the change builds on
    default: ${{ github.base_ref || github.event.before }}
  archive:
    description: A release archive on the runner, to use instead of building one
    default: ''
  artifact:
    description: The name under which the page and the results are attached
    default: perfvm

runs:
  using: composite
  steps:
    - id: name
      shell: bash
      env:
        ARCH: ${{ inputs.arch }}
      run: |
        name=perfvm-$ARCH-$(uname -m)-$("$GITHUB_ACTION_PATH/scripts/source-hash")
        echo "key=$name" >>"$GITHUB_OUTPUT"
        echo "archive=$RUNNER_TEMP/$name.tar.zst" >>"$GITHUB_OUTPUT"

    - id: restore
      if: inputs.archive == ''
      uses: actions/cache/restore@v4
      with:
        key: ${{ steps.name.outputs.key }}
        path: ${{ steps.name.outputs.archive }}

    - if: inputs.archive == '' && steps.restore.outputs.cache-hit != 'true'
      shell: bash
      env:
        ARCH: ${{ inputs.arch }}
        ARCHIVE: ${{ steps.name.outputs.archive }}
      run: '"$GITHUB_ACTION_PATH/scripts/build-in-container" "$ARCH" "$ARCHIVE"'

    # At once, and not at the end of a job that a regression may fail.
    - if: inputs.archive == '' && steps.restore.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        key: ${{ steps.name.outputs.key }}
        path: ${{ steps.name.outputs.archive }}

    - shell: bash
      env:
        ARCHIVE: ${{ inputs.archive || steps.name.outputs.archive }}
        SUITE: ${{ inputs.suite }}
        TARGET: ${{ inputs.target }}
        PERFVM_BUILD: ${{ inputs.build }}
        PERFVM_OPTIONS: --arch ${{ inputs.arch }} ${{ inputs.options }}
        PERFVM_THRESHOLD: ${{ inputs.threshold }}
      run: |
        tar -xf "$ARCHIVE" -C "$RUNNER_TEMP"
        results=$RUNNER_TEMP/perfvm-results
        trap '[ ! -e "$results/summary.md" ] ||
            cat "$results/summary.md" >>"$GITHUB_STEP_SUMMARY"' EXIT
        PERFVM=$RUNNER_TEMP/perfvm/perfvm \
            "$GITHUB_ACTION_PATH/scripts/compare-change" "$TARGET" "$SUITE" "$results"

    - if: always()
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}
        path: ${{ runner.temp }}/perfvm-results
