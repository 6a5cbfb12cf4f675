/**
 * What every part of a fabric shares: its settings, counters, addresses and error texts, and the registry of its members.
 */
package weft.provider.support.common;
