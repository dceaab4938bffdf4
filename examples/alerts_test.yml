# Each alert is quiet for half an hour of ordinary figures, and fires in the half hour of trouble that follows.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - series: 'up{job="polish-bank", instance="a"}'
        values: 1x30 0x30
      - series: 'polish_bank_database_up{job="polish-bank", instance="a"}'
        values: 1x30 stale
      - series: 'up{job="other", instance="b"}'
        values: 0x60
    alert_rule_test:
      - {alertname: PolishBankServerDown, eval_time: 29m}
      - alertname: PolishBankServerDown
        eval_time: 59m
        exp_alerts:
          - exp_labels: {severity: page, job: polish-bank, instance: a}
            exp_annotations:
              summary: "The server a does not answer, or refuses Prometheus's API key."

  - interval: 1m
    input_series:
      - series: 'polish_bank_database_up{job="polish-bank", instance="a"}'
        values: 1x30 stale
    alert_rule_test:
      - {alertname: PolishBankNoServer, eval_time: 29m}
      - alertname: PolishBankNoServer
        eval_time: 59m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: "No server gives any metrics, so the other alerts cannot fire."

  - interval: 1m
    input_series:
      - series: 'polish_bank_database_up{job="polish-bank", instance="a"}'
        values: 1x30 0x30
    alert_rule_test:
      - {alertname: PolishBankDatabaseDown, eval_time: 29m}
      - alertname: PolishBankDatabaseDown
        eval_time: 59m
        exp_alerts:
          - exp_labels: {severity: page, job: polish-bank, instance: a}
            exp_annotations:
              summary: "A server cannot reach its database, so nobody can play there."

  - interval: 1m
    input_series:
      - series: 'polish_bank_request_seconds_count{job="polish-bank", instance="a", status="200"}'
        values: 0+1000x60
      - series: 'polish_bank_request_seconds_count{job="polish-bank", instance="a", status="503"}'
        values: 0+5x30 200+50x30
    alert_rule_test:
      - {alertname: PolishBankRequestsFail, eval_time: 29m}
      - alertname: PolishBankRequestsFail
        eval_time: 59m
        exp_alerts:
          - exp_labels: {severity: page, job: polish-bank}
            exp_annotations:
              summary: "More than 1% of requests fail. The server log has the cause."

  - interval: 1m
    input_series:
      - series: 'polish_bank_clock_delay_seconds{job="polish-bank", instance="a"}'
        values: 2x30 15x30
    alert_rule_test:
      - {alertname: PolishBankClockLate, eval_time: 29m}
      - alertname: PolishBankClockLate
        eval_time: 59m
        exp_alerts:
          - exp_labels: {severity: page, job: polish-bank}
            exp_annotations:
              summary: "Turns are not timing out, so tables stand still."

  # A pause turns requests away and leaves turns overdue, but only its own length is a reason to alert.
  - interval: 1m
    input_series:
      - series: 'polish_bank_paused{job="polish-bank", instance="a"}'
        values: 1x90
      - series: 'polish_bank_clock_delay_seconds{job="polish-bank", instance="a"}'
        values: 0+60x90
      - series: 'polish_bank_request_seconds_count{job="polish-bank", instance="a", status="503"}'
        values: 0+50x90
    alert_rule_test:
      - {alertname: PolishBankClockLate, eval_time: 59m}
      - {alertname: PolishBankRequestsFail, eval_time: 59m}
      - {alertname: PolishBankStillPaused, eval_time: 59m}
      - alertname: PolishBankStillPaused
        eval_time: 61m
        exp_alerts:
          - exp_labels: {severity: ticket, job: polish-bank}
            exp_annotations:
              summary: "The room has been paused for an hour, so no round can start."

  - interval: 1m
    input_series:
      - series: 'polish_bank_beacon_lag_seconds{job="polish-bank", instance="a"}'
        values: 1x30 20x30
    alert_rule_test:
      - {alertname: PolishBankBeaconLate, eval_time: 29m}
      - alertname: PolishBankBeaconLate
        eval_time: 59m
        exp_alerts:
          - exp_labels: {severity: page, job: polish-bank, instance: a}
            exp_annotations:
              summary: "No relay gives the beacon's rounds, so game 3 stands still. The server log says why."

  - interval: 1m
    input_series:
      - series: 'polish_bank_oldest_open_round_seconds{job="polish-bank", instance="a"}'
        values: 0+60x60
    alert_rule_test:
      - {alertname: PolishBankRoundStuck, eval_time: 29m}
      - alertname: PolishBankRoundStuck
        eval_time: 59m
        exp_alerts:
          - exp_labels: {severity: ticket, job: polish-bank}
            exp_annotations:
              summary: "Stakes have been locked for half an hour. See /v1/rounds?status=open."

  - interval: 1m
    input_series:
      - series: 'polish_bank_projection_lag_seconds{job="polish-bank", instance="a", projection="rounds"}'
        values: 1x30 90x30
    alert_rule_test:
      - {alertname: PolishBankProjectionBehind, eval_time: 29m}
      - alertname: PolishBankProjectionBehind
        eval_time: 59m
        exp_alerts:
          - exp_labels: {severity: ticket, job: polish-bank, projection: rounds}
            exp_annotations:
              summary: "The projection rounds is behind, so searches slow down or fail."

  - interval: 1m
    input_series:
      - series: 'polish_bank_webhook_lag_seconds{job="polish-bank", instance="a", webhook="1a2b3c4d"}'
        values: 5x30 400x30
    alert_rule_test:
      - {alertname: PolishBankWebhookBehind, eval_time: 29m}
      - alertname: PolishBankWebhookBehind
        eval_time: 59m
        exp_alerts:
          - exp_labels: {severity: page, job: polish-bank, webhook: 1a2b3c4d}
            exp_annotations:
              summary: "The webhook 1a2b3c4d is behind, so cash-outs may not reach wallets."

  - interval: 1m
    input_series:
      - series: 'polish_bank_commands_total{job="polish-bank", instance="a", outcome="accepted"}'
        values: 0+100x60
      - series: 'polish_bank_commands_total{job="polish-bank", instance="a", outcome="refused"}'
        values: 0+10x30 500+200x30
    alert_rule_test:
      - {alertname: PolishBankManyRefusals, eval_time: 29m}
      - alertname: PolishBankManyRefusals
        eval_time: 59m
        exp_alerts:
          - exp_labels: {severity: ticket, job: polish-bank}
            exp_annotations:
              summary: "A quarter of all commands are refused, which suggests a faulty client."

  - interval: 1m
    input_series:
      - series: 'polish_bank_commands_total{job="polish-bank", instance="a", command="restart_turn"}'
        values: 0x9 40x20 40+3x30
    alert_rule_test:
      - {alertname: PolishBankTurnsRestarting, eval_time: 29m}
      - alertname: PolishBankTurnsRestarting
        eval_time: 59m
        exp_alerts:
          - exp_labels: {severity: ticket, job: polish-bank}
            exp_annotations:
              summary: "Outages keep restarting turns. A server may be overloaded, or Postgres slow."

  - interval: 1m
    input_series:
      - series: 'polish_bank_too_many_requests_total{job="polish-bank", instance="a"}'
        values: 0+60x30 2400+600x30
    alert_rule_test:
      - {alertname: PolishBankPlayersLimited, eval_time: 29m}
      - alertname: PolishBankPlayersLimited
        eval_time: 59m
        exp_alerts:
          - exp_labels: {severity: ticket, job: polish-bank}
            exp_annotations:
              summary: "Players keep getting 429s. The server log names them."

  - interval: 1m
    input_series:
      - series: 'polish_bank_streams{job="polish-bank", instance="a"}'
        values: 4000x30 4800x30
    alert_rule_test:
      - {alertname: PolishBankStreamsNearLimit, eval_time: 29m}
      - alertname: PolishBankStreamsNearLimit
        eval_time: 59m
        exp_alerts:
          - exp_labels: {severity: ticket, job: polish-bank, instance: a}
            exp_annotations:
              summary: "A server with one worker takes 5,000 streams. Add workers, and raise this figure."
