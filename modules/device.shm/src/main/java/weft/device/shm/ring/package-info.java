/** The memory that two queue pairs share: its layout, the readers and writers of its rings, and the wake-up words. */
package weft.device.shm.ring;
