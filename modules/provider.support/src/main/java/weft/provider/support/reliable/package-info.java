/** The data path of a reliable connected (RC) queue pair, with shared receives, for protocols that add no header. */
package weft.provider.support.reliable;
