/** The daemon's adapters, and the MCM datagrams that each one sends and receives. */
package weft.provider.mpxy.port;
