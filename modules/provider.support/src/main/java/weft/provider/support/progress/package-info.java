/**
 * The completion queue and the progress engine behind it: the lock, pending operations, waiting, timers, and progress in the
 * background when nobody polls.
 */
package weft.provider.support.progress;
