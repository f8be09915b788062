# Checks the kernels, the simulator and its model against a real GPU: see docs/nightly.md.
# The GPU's runner only unpacks a bundle, so it needs a driver and Nsight Compute, and no more.
name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: nightly

jobs:
  bundle:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 60
    steps:
      - name: Install what the checkout and ./dev start from
        run: apt-get update && apt-get install --yes --no-install-recommends ca-certificates git python3
      - uses: actions/checkout@v4
      - run: TILECHECK_COMMIT="$GITHUB_SHA" ./dev nightly --bundle bundle.tar.gz
      - uses: actions/upload-artifact@v4
        with:
          name: bundle
          path: bundle.tar.gz

  gpu:
    needs: bundle
    runs-on: [self-hosted, linux, x64, gpu]
    timeout-minutes: 60
    steps:
      - name: Remove the last night's files
        run: rm -rf tilecheck-nightly nightly-results
      - uses: actions/download-artifact@v4
        with:
          name: bundle
      - name: Run the GPU's half
        run: |
          tar -xzf bundle.tar.gz
          tilecheck-nightly/run --only gpu
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: gpu-half
          path: nightly-results/gpu

  # It runs after a failure on the GPU too, which it explains.
  report:
    needs: [bundle, gpu]
    if: ${{ !cancelled() && needs.bundle.result == 'success' }}
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/download-artifact@v4
      - uses: actions/cache/restore@v4
        with:
          path: nightly-results/history
          key: nightly-history-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: nightly-history-
      - name: Run the simulator's half, and join the two
        run: |
          tar -xzf bundle/bundle.tar.gz
          tilecheck-nightly/run --gpu-half gpu-half
      - uses: actions/cache/save@v4
        if: ${{ !cancelled() }}
        with:
          path: nightly-results/history
          key: nightly-history-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: nightly-results
          path: nightly-results
