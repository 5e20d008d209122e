/* Undoes what a driver's compiler does to signal handling, and keeps what the driver needs. */
#ifndef PF_OPENCL_SIGNALS_H
#define PF_OPENCL_SIGNALS_H

/* One thread at a time calls the two, in this order. */
void pf_cl_save_signals(void);
void pf_cl_restore_signals(void);

#endif
