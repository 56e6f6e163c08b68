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
    default: ${{ github.base_ref || github.event.merge_group.base_sha || github.event.before }}
  allow-missing:
    description: Whether a benchmark of the base may be missing
    default: 'false'
  archive:
    description: A release archive on the runner, to use instead of the tag's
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
        ARCHIVE: ${{ inputs.archive }}
        RELEASES: ${{ github.server_url }}/${{ github.action_repository }}/releases
        TAG: ${{ github.action_ref }}
      run: |
        name=perfvm-$ARCH-$(uname -m)-$("$GITHUB_ACTION_PATH/scripts/source-hash")
        path=$RUNNER_TEMP/$name.tar.zst
        # Prefer the tag's archive, which stays the same as Debian's mirrors
        # change.
        if [ -z "$ARCHIVE" ] && [ -n "$TAG" ] && curl --fail --silent --location \
            --retry 3 --output "$path.partial" \
            "$RELEASES/download/$TAG/perfvm-$TAG-$ARCH-on-$(uname -m).tar.zst"; then
            mv "$path.partial" "$path"
            ARCHIVE=$path
        fi
        {
            echo "key=$name"
            echo "found=$ARCHIVE"
            echo "archive=${ARCHIVE:-$path}"
            echo "results=$RUNNER_TEMP/perfvm-results"
        } >>"$GITHUB_OUTPUT"

    - id: restore
      if: steps.name.outputs.found == ''
      uses: actions/cache/restore@v6
      with:
        key: ${{ steps.name.outputs.key }}
        path: ${{ steps.name.outputs.archive }}

    - if: steps.name.outputs.found == '' && steps.restore.outputs.cache-hit != 'true'
      shell: bash
      env:
        ARCH: ${{ inputs.arch }}
        ARCHIVE: ${{ steps.name.outputs.archive }}
      run: '"$GITHUB_ACTION_PATH/scripts/build-in-container" "$ARCH" "$ARCHIVE"'

    # Save now: actions/cache would save only if the job passed.
    - if: steps.name.outputs.found == '' && steps.restore.outputs.cache-hit != 'true'
      uses: actions/cache/save@v6
      with:
        key: ${{ steps.name.outputs.key }}
        path: ${{ steps.name.outputs.archive }}

    - shell: bash
      env:
        ARCHIVE: ${{ steps.name.outputs.archive }}
        RESULTS: ${{ steps.name.outputs.results }}
        SUITE: ${{ inputs.suite }}
        TARGET: ${{ inputs.target }}
        PERFVM_ALLOW_MISSING: ${{ inputs.allow-missing }}
        PERFVM_BUILD: ${{ inputs.build }}
        PERFVM_OPTIONS: --arch ${{ inputs.arch }} ${{ inputs.options }}
        PERFVM_THRESHOLD: ${{ inputs.threshold }}
      run: |
        tar -xf "$ARCHIVE" -C "$RUNNER_TEMP"
        # In a container, the checkout belongs to another user.
        export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=safe.directory GIT_CONFIG_VALUE_0='*'
        trap '[ ! -e "$RESULTS/summary.md" ] ||
            cat "$RESULTS/summary.md" >>"$GITHUB_STEP_SUMMARY"' EXIT
        PERFVM=$RUNNER_TEMP/perfvm/perfvm \
            "$GITHUB_ACTION_PATH/scripts/compare-change" "$TARGET" "$SUITE" "$RESULTS"

    - if: always()
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.name.outputs.results }}
