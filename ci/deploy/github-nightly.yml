# Copy this to .github/workflows/. The runner has tierbench installed, and may run it with sudo.
# Never start it from a pull request: it runs as root on your hardware.
name: tierbench nightly

on:
  schedule:
    - cron: "0 1 * * *"
  workflow_dispatch:
    inputs:
      pin:
        description: Make this run the baseline
        type: boolean
        default: false

permissions:
  contents: read

concurrency:
  group: tierbench-nightly

env:
  PROFILE: meltdown
  SSD: /mnt/scratch # a folder on the drive under test
  STORE: /var/lib/tierbench-nightly

jobs:
  nightly:
    runs-on: [self-hosted, linux]
    timeout-minutes: 360
    steps:
      - name: Run and compare
        env:
          PIN: ${{ inputs.pin && '--pin' || '' }}
        run: |
          touch "$RUNNER_TEMP/started"
          sudo tierbench-nightly ${PIN:+"$PIN"} --prune 30d "$STORE" "$PROFILE" --strict --set "tiers.ssd=$SSD"

      - name: Put the machine back
        if: always()
        run: sudo tierbench restore

      - name: Collect the night
        if: always()
        run: |
          rm -rf night
          if [ "$STORE/latest/run.log" -nt "$RUNNER_TEMP/started" ]; then cp -rL "$STORE/latest" night; fi
          for page in night/compare.md night/failure.txt; do
            if [ -f "$page" ]; then cat "$page" >>"$GITHUB_STEP_SUMMARY"; fi
          done

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: night
          path: night
