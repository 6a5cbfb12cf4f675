/** The formats: MIX between a client and its daemon, MCM between daemons, and the shared rings. */
package weft.provider.mpxy.wire;
