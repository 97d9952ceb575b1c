#!/usr/bin/env bash
# Runs a command with a one-node Slurm of its own on loopback, and stops that afterwards.
# Needs root, and Debian's slurm-wlm and munge. The node claims four GPUs, which are /dev/null.
set -euo pipefail

state=$(mktemp -d)
chmod 755 "$state"
daemons=()
# shellcheck disable=SC2317,SC2329 # The trap calls it.
stop() {
    scancel --user=root 2>/dev/null || true
    kill "${daemons[@]}" 2>/dev/null || true
    wait
    rm -rf "$state"
}
trap stop EXIT

read -r controller_port node_port < <(shuf -i 20000-29999 -n 2 | xargs)
export SLURM_CONF=$state/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=texfuzz
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=$controller_port
SlurmdPort=$node_port
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$state/munge.socket,cred_expire=5
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=node NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 CPUs=32 Gres=gpu:4
PartitionName=all Nodes=node Default=YES State=UP
CONF
for gpu in 0 1 2 3; do ln -s /dev/null "$state/gpu$gpu"; done
echo "Name=gpu File=$state/gpu[0-3]" >"$state/gres.conf"
mkdir "$state/controller" "$state/node"

mungekey --create --keyfile="$state/munge.key"
munged --foreground --force --key-file="$state/munge.key" --socket="$state/munge.socket" \
    --pid-file="$state/munged.pid" --seed-file="$state/munge.seed" 2>"$state/munged.log" &
daemons+=($!)
for _ in {1..50}; do [[ -S $state/munge.socket ]] || sleep 0.1; done
slurmctld -D 2>"$state/slurmctld.log" &
daemons+=($!)
slurmd -D -N node 2>"$state/slurmd.log" &
daemons+=($!)

for _ in {1..60}; do
    if [[ $(sinfo --noheader --format=%T 2>/dev/null) == idle ]]; then
        "$@"
        exit
    fi
    sleep 0.5
done
tail -n 20 "$state"/*.log >&2
echo "Slurm did not start" >&2
exit 1
