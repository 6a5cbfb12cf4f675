#!/bin/sh
# Makes the tests' certificates with openssl: certificates.sh DIR [SERVER_IP...]
# ca.pem signs server, client and expired; stranger signs itself. Each NAME.pem has its NAME.key.
set -eu
cd "$1"
shift
names=DNS:server.test,IP:127.0.0.1
for address; do names=$names,IP:$address; done
key='-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'

self_signed() {
  openssl req -x509 $key -keyout "$1.key" -out "$1.pem" -subj "/CN=$1" -days 2 -addext "subjectAltName=$names"
}

# issue NAME DAYS
issue() {
  openssl req $key -keyout "$1.key" -out "$1.csr" -subj "/CN=$1"
  openssl x509 -req -in "$1.csr" -CA ca.pem -CAkey ca.key -CAcreateserial -days "$2" -extfile names.cnf -out "$1.pem"
}

echo "subjectAltName=$names" > names.cnf
self_signed ca
self_signed stranger
issue expired 0
issue server 2
issue client 2
