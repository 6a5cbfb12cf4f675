/** What all parts of the daemon share: its lock, timers, log and counters. */
package weft.provider.mpxy.runtime;
