/* The calls that the layer counts and can fail, with their parameters' types. Others (images,
 * pipes, samplers, graphics sharing) go straight to the driver. calls.c includes this repeatedly.
 *
 *   QUERY    still answers on a lost device
 *   ACTION   does not
 *   CREATE   returns a new object; its status parameter is left out
 *   COMMAND  its queue, wait list and event parameters are left out
 *   COUNTED  a retain and a release
 *   SPECIAL  written out in calls.c */
QUERY(clGetPlatformIDs, cl_uint, cl_platform_id *, cl_uint *)
QUERY(clGetPlatformInfo, cl_platform_id, cl_platform_info, INFO)
QUERY(clGetDeviceIDs, cl_platform_id, cl_device_type, cl_uint, cl_device_id *, cl_uint *)
QUERY(clGetDeviceInfo, cl_device_id, cl_device_info, INFO)
QUERY(clGetContextInfo, cl_context, cl_context_info, INFO)
QUERY(clGetCommandQueueInfo, cl_command_queue, cl_command_queue_info, INFO)
QUERY(clGetMemObjectInfo, cl_mem, cl_mem_info, INFO)
QUERY(clGetProgramInfo, cl_program, cl_program_info, INFO)
QUERY(clGetProgramBuildInfo, cl_program, cl_device_id, cl_program_build_info, INFO)
QUERY(clGetKernelInfo, cl_kernel, cl_kernel_info, INFO)
QUERY(clGetKernelArgInfo, cl_kernel, cl_uint, cl_kernel_arg_info, INFO)
QUERY(clGetKernelWorkGroupInfo, cl_kernel, cl_device_id, cl_kernel_work_group_info, INFO)
QUERY(clGetEventInfo, cl_event, cl_event_info, INFO)
QUERY(clGetEventProfilingInfo, cl_event, cl_profiling_info, INFO)
QUERY(clWaitForEvents, cl_uint, const cl_event *)
QUERY(clSetEventCallback, cl_event, cl_int, event_callback, void *)
QUERY(clSetMemObjectDestructorCallback, cl_mem, buffer_callback, void *)
QUERY(clSetUserEventStatus, cl_event, cl_int)
QUERY(clRetainDevice, cl_device_id)
QUERY(clReleaseDevice, cl_device_id)

ACTION(clBuildProgram, cl_program, cl_uint, const cl_device_id *, const char *, program_callback,
       void *)
ACTION(clSetKernelArg, cl_kernel, cl_uint, size_t, const void *)
ACTION(clSetKernelArgSVMPointer, cl_kernel, cl_uint, const void *)
ACTION(clFlush, cl_command_queue)
ACTION(clFinish, cl_command_queue)

CREATE(clCreateContext, cl_context, CONTEXT, const cl_context_properties *, cl_uint,
       const cl_device_id *, context_callback, void *)
CREATE(clCreateContextFromType, cl_context, CONTEXT, const cl_context_properties *, cl_device_type,
       context_callback, void *)
CREATE(clCreateCommandQueue, cl_command_queue, QUEUE, cl_context, cl_device_id,
       cl_command_queue_properties)
CREATE(clCreateCommandQueueWithProperties, cl_command_queue, QUEUE, cl_context, cl_device_id,
       const cl_queue_properties *)
CREATE(clCreateBuffer, cl_mem, BUFFER, cl_context, cl_mem_flags, size_t, void *)
CREATE(clCreateSubBuffer, cl_mem, BUFFER, cl_mem, cl_mem_flags, cl_buffer_create_type, const void *)
CREATE(clCreateProgramWithSource, cl_program, PROGRAM, cl_context, cl_uint, const char **,
       const size_t *)
CREATE(clCreateProgramWithBinary, cl_program, PROGRAM, cl_context, cl_uint, const cl_device_id *,
       const size_t *, const unsigned char **, cl_int *)
CREATE(clCreateProgramWithIL, cl_program, PROGRAM, cl_context, const void *, size_t)
CREATE(clCreateKernel, cl_kernel, KERNEL, cl_program, const char *)
CREATE(clCloneKernel, cl_kernel, KERNEL, cl_kernel)
CREATE(clCreateUserEvent, cl_event, EVENT, cl_context)

COMMAND(clEnqueueWriteBuffer, cl_mem, cl_bool, size_t, size_t, const void *)
COMMAND(clEnqueueReadBuffer, cl_mem, cl_bool, size_t, size_t, void *)
COMMAND(clEnqueueCopyBuffer, cl_mem, cl_mem, size_t, size_t, size_t)
COMMAND(clEnqueueFillBuffer, cl_mem, const void *, size_t, size_t, size_t)
COMMAND(clEnqueueUnmapMemObject, cl_mem, void *)
COMMAND(clEnqueueMigrateMemObjects, cl_uint, const cl_mem *, cl_mem_migration_flags)
COMMAND(clEnqueueNDRangeKernel, cl_kernel, cl_uint, const size_t *, const size_t *, const size_t *)
COMMAND(clEnqueueSVMMap, cl_bool, cl_map_flags, void *, size_t)
COMMAND(clEnqueueSVMUnmap, void *)
COMMAND(clEnqueueSVMMemcpy, cl_bool, void *, const void *, size_t)

COUNTED(clRetainContext, clReleaseContext, cl_context, CONTEXT)
COUNTED(clRetainCommandQueue, clReleaseCommandQueue, cl_command_queue, QUEUE)
COUNTED(clRetainMemObject, clReleaseMemObject, cl_mem, BUFFER)
COUNTED(clRetainProgram, clReleaseProgram, cl_program, PROGRAM)
COUNTED(clRetainKernel, clReleaseKernel, cl_kernel, KERNEL)
COUNTED(clRetainEvent, clReleaseEvent, cl_event, EVENT)

SPECIAL(clEnqueueMapBuffer)
SPECIAL(clEnqueueMarkerWithWaitList)
SPECIAL(clEnqueueBarrierWithWaitList)
SPECIAL(clSVMAlloc)
SPECIAL(clSVMFree)

#undef QUERY
#undef ACTION
#undef CREATE
#undef COMMAND
#undef COUNTED
#undef SPECIAL
