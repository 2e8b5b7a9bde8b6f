# Runs in new network and mount namespaces, and keeps them until it is killed. No packet can leave.
set -e
mount -t tmpfs none /dev/shm
ip link set lo up
ip route add local 10.0.0.0/8 dev lo
# Discovery needs an interface with multicast.
ip link add lan type veth peer name far
ip address add 10.77.0.1/24 dev lan
ip link set far up
ip link set lan up
echo ready >&2
exec sleep infinity
