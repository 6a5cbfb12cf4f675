/** The daemon's connection management: look-ups, listeners and the MCM state machine. */
package weft.provider.mpxy.connection;
