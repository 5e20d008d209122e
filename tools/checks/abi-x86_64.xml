<abi-corpus version='2.1' architecture='elf-amd-x86_64' soname='libpinfeed.so.1'>
  <elf-function-symbols>
    <elf-symbol name='pinfeed_backend_find' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_backend_register' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_batch_detach' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_batch_field' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_batch_find_field' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_batch_get_info' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_batch_keep_fields' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_batch_read' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_batch_release' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_batch_release_after' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_batch_text' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_buffer_adopt' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_buffer_create' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_buffer_handle' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_buffer_read' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_buffer_release' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_buffer_retain' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_buffer_size' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_buffer_upload' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_cache_clear' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_cache_get_info' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_check_file_kind' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_check_not_input' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_device_adopt' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_device_backend' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_device_flags' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_device_get_info' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_device_handle' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_device_list_create' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_device_list_destroy' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_device_list_get' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_device_list_problem' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_device_locate' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_device_open' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_device_open_for_rank' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_device_release' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_device_retain' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_driver_activity' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_driver_on_thread' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_dtype_from_name' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_dtype_name' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_dtype_size' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_event_destroy' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_event_handle' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_event_wait' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_file_read' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_file_release' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_file_retain' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_file_size' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_format_register' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_list_members' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_loader_cancel' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_loader_create' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_loader_create_with' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_loader_destroy' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_loader_field' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_loader_gather' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_loader_get_info' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_loader_get_state' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_loader_get_stats' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_loader_next' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_loader_next_within' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_loader_seek' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_loader_set_order' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_loader_set_state' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_loader_start' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_loader_step' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_loader_transform' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_loader_write_trace' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_op_get' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_op_register' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_opencl_context' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_opencl_device_id' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_opencl_event' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_opencl_mem' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_opencl_release_after' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_opencl_wrap_buffer' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_opencl_wrap_device' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_option_scope_name' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_option_type_name' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_order_create' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_order_create_with' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_order_destroy' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_order_epoch_batches' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_order_epoch_samples' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_order_follow_state' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_order_get_state' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_order_step' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_pinned_create' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_pinned_data' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_pinned_destroy' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_ranks_from_launcher' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_settings_add_option' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_settings_check' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_settings_create' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_settings_create_for' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_settings_destroy' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_settings_find' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_settings_given' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_settings_numbers' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_settings_on_progress' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_settings_option' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_settings_real' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_settings_set' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_settings_set_numbers' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_settings_set_texts' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_settings_text' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_settings_texts' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_settings_whole' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_source_augment' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_source_concat' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_source_decodes_images' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_source_field' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_source_field_count' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_source_find_field' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_source_fit_rows' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_source_for_rows' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_source_format' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_source_from_arrays' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_source_from_callbacks' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_source_from_file' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_source_from_image_files' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_source_from_lazy_array' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_source_from_table' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_source_join' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_source_length' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_source_list_contents' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_source_mix' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_source_mixed_count' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_source_open' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_source_open_many' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_source_open_with' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_source_release' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_source_retain' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_source_subset' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_source_take_warning' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_source_verify' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_stage_name' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_state_decode' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_state_encode' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_state_load' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_state_save' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_status_name' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_storage_check_wait' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_storage_on_wait' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_storage_register' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_table_reader_register' version='PINFEED_1.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pinfeed_version' version='PINFEED_1.0' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
  </elf-function-symbols>
  <abi-instr address-size='64' path='../backends/opencl/interop.c' language='LANG_C11'>
    <typedef-decl name='cl_context' type-id='1dc21a5d' id='99772d97'/>
    <typedef-decl name='cl_device_id' type-id='a6672b32' id='dc0b631e'/>
    <typedef-decl name='cl_event' type-id='0bbf1554' id='7ea611ec'/>
    <typedef-decl name='cl_mem' type-id='4878dc77' id='977296f5'/>
    <pointer-type-def type-id='69ce525d' size-in-bits='64' id='1dc21a5d'/>
    <pointer-type-def type-id='21769944' size-in-bits='64' id='a6672b32'/>
    <pointer-type-def type-id='aafbd1ee' size-in-bits='64' id='0bbf1554'/>
    <pointer-type-def type-id='15abe9ef' size-in-bits='64' id='4878dc77'/>
    <class-decl name='_cl_context' is-struct='yes' visibility='default' is-declaration-only='yes' id='69ce525d'/>
    <class-decl name='_cl_device_id' is-struct='yes' visibility='default' is-declaration-only='yes' id='21769944'/>
    <class-decl name='_cl_event' is-struct='yes' visibility='default' is-declaration-only='yes' id='aafbd1ee'/>
    <class-decl name='_cl_mem' is-struct='yes' visibility='default' is-declaration-only='yes' id='15abe9ef'/>
    <class-decl name='pinfeed_batch' is-struct='yes' visibility='default' is-declaration-only='yes' id='f7b14b5b'/>
    <class-decl name='pinfeed_buffer' is-struct='yes' visibility='default' is-declaration-only='yes' id='1bd85f5b'/>
    <class-decl name='pinfeed_device' is-struct='yes' visibility='default' is-declaration-only='yes' id='6aeb4cd3'/>
    <function-decl name='pinfeed_opencl_wrap_device' mangled-name='pinfeed_opencl_wrap_device' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_opencl_wrap_device@@PINFEED_1.0'>
      <parameter type-id='99772d97' name='context'/>
      <parameter type-id='dc0b631e' name='id'/>
      <parameter type-id='94dbbafb' name='out'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_opencl_wrap_buffer' mangled-name='pinfeed_opencl_wrap_buffer' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_opencl_wrap_buffer@@PINFEED_1.0'>
      <parameter type-id='66a8e1d3' name='device'/>
      <parameter type-id='977296f5' name='memory'/>
      <parameter type-id='47938cd3' name='out'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_opencl_context' mangled-name='pinfeed_opencl_context' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_opencl_context@@PINFEED_1.0'>
      <parameter type-id='0e173d38' name='device'/>
      <return type-id='99772d97'/>
    </function-decl>
    <function-decl name='pinfeed_opencl_device_id' mangled-name='pinfeed_opencl_device_id' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_opencl_device_id@@PINFEED_1.0'>
      <parameter type-id='0e173d38' name='device'/>
      <return type-id='dc0b631e'/>
    </function-decl>
    <function-decl name='pinfeed_opencl_mem' mangled-name='pinfeed_opencl_mem' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_opencl_mem@@PINFEED_1.0'>
      <parameter type-id='0572913e' name='batch'/>
      <parameter type-id='80f4b756' name='field'/>
      <return type-id='977296f5'/>
    </function-decl>
    <function-decl name='pinfeed_opencl_event' mangled-name='pinfeed_opencl_event' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_opencl_event@@PINFEED_1.0'>
      <parameter type-id='0572913e' name='batch'/>
      <return type-id='7ea611ec'/>
    </function-decl>
    <function-decl name='pinfeed_opencl_release_after' mangled-name='pinfeed_opencl_release_after' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_opencl_release_after@@PINFEED_1.0'>
      <parameter type-id='12ab688b' name='batch'/>
      <parameter type-id='7ea611ec' name='done'/>
      <return type-id='87d386da'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='../src/api/added_op.c' language='LANG_C11'>
    <class-decl name='pinfeed_op' size-in-bits='512' is-struct='yes' visibility='default' id='60cb9b8a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='config_bytes' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='help' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='options' type-id='a5d43031' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='option_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='user' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='configure' type-id='01e3bd12' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='run' type-id='e52fe5cd' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pinfeed_pixels' size-in-bits='192' is-struct='yes' visibility='default' id='bced3f0c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='dtype' type-id='7a5bdb9c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='height' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='width' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='channels' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='pinfeed_op' type-id='60cb9b8a' id='f1da563f'/>
    <typedef-decl name='pinfeed_pixels' type-id='bced3f0c' id='844fb829'/>
    <qualified-type-def type-id='f1da563f' const='yes' id='7373faef'/>
    <pointer-type-def type-id='7373faef' size-in-bits='64' id='8493c41f'/>
    <qualified-type-def type-id='844fb829' const='yes' id='e6078499'/>
    <pointer-type-def type-id='e6078499' size-in-bits='64' id='d0d5e5c9'/>
    <pointer-type-def type-id='598a8021' size-in-bits='64' id='e52fe5cd'/>
    <pointer-type-def type-id='6a1a2a90' size-in-bits='64' id='01e3bd12'/>
    <class-decl name='pinfeed_settings' is-struct='yes' visibility='default' is-declaration-only='yes' id='fe0f34e8'/>
    <function-decl name='pinfeed_op_register' mangled-name='pinfeed_op_register' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_op_register@@PINFEED_1.1'>
      <parameter type-id='8493c41f' name='op'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-type size-in-bits='64' id='598a8021'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='d0d5e5c9'/>
      <parameter type-id='b608f749'/>
      <return type-id='87d386da'/>
    </function-type>
    <function-type size-in-bits='64' id='6a1a2a90'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='6864358d'/>
      <return type-id='48b5725f'/>
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='../src/api/fit_rows.c' language='LANG_C11'>
    <class-decl name='pinfeed_settings' is-struct='yes' visibility='default' is-declaration-only='yes' id='fe0f34e9'/>
    <function-decl name='pinfeed_source_fit_rows' mangled-name='pinfeed_source_fit_rows' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_source_fit_rows@@PINFEED_1.1'>
      <parameter type-id='6864358d' name='settings'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='../src/api/image_paths.c' language='LANG_C11'>
    <class-decl name='pinfeed_settings' is-struct='yes' visibility='default' is-declaration-only='yes' id='fe0f34ea'/>
    <function-decl name='pinfeed_source_from_image_files' mangled-name='pinfeed_source_from_image_files' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_source_from_image_files@@PINFEED_1.1'>
      <parameter type-id='13956559' name='paths'/>
      <parameter type-id='b59d7dce' name='count'/>
      <parameter type-id='6864358d' name='settings'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='../src/api/images.c' language='LANG_C11'>
    <class-decl name='pinfeed_settings' is-struct='yes' visibility='default' is-declaration-only='yes' id='fe0f34eb'/>
    <function-decl name='pinfeed_source_augment' mangled-name='pinfeed_source_augment' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_source_augment@@PINFEED_1.1'>
      <parameter type-id='6864358d' name='settings'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_source_decodes_images' mangled-name='pinfeed_source_decodes_images' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_source_decodes_images@@PINFEED_1.1'>
      <return type-id='c894953d'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='../src/api/legacy.c' language='LANG_C11'>
    <enum-decl name='pinfeed_io' id='3ef3bbb0'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PINFEED_IO_AUTO' value='0'/>
      <enumerator name='PINFEED_IO_MAP' value='1'/>
      <enumerator name='PINFEED_IO_READ' value='2'/>
    </enum-decl>
    <enum-decl name='pinfeed_join_vars' id='b890d1e3'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PINFEED_JOIN_VARS_EXACT' value='0'/>
      <enumerator name='PINFEED_JOIN_VARS_INNER' value='1'/>
      <enumerator name='PINFEED_JOIN_VARS_OUTER' value='2'/>
    </enum-decl>
    <enum-decl name='pinfeed_on_error' id='377d82a8'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PINFEED_ON_ERROR_FAIL' value='0'/>
      <enumerator name='PINFEED_ON_ERROR_SKIP' value='1'/>
    </enum-decl>
    <array-type-def dimensions='1' type-id='a6c45d85' size-in-bits='64' id='83214edf'>
      <subrange length='2' type-id='f0981eeb' id='52efc4ef'/>
    </array-type-def>
    <class-decl name='pinfeed_cell_options' size-in-bits='704' is-struct='yes' visibility='default' id='8d7a2f30'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='join_vars' type-id='2c27b847' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='layer' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='obs' type-id='13956559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='obs_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='obsm' type-id='13956559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='obsm_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='extra_layers' type-id='13956559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='extra_layer_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='genes' type-id='13956559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='gene_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='file_field' type-id='80f4b756' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pinfeed_image_options' size-in-bits='448' is-struct='yes' visibility='default' id='bda09afb'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='resize' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='resize_height' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='resize_width' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='center_crop' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='random_resized_crop' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='max_height' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='max_width' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='on_error' type-id='5b2e96fc' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='flip' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='296'>
        <var-decl name='ignore_exif' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='304'>
        <var-decl name='cache' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='312'>
        <var-decl name='reserved' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='crop_scale' type-id='83214edf' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='crop_ratio' type-id='83214edf' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pinfeed_source_options' size-in-bits='256' is-struct='yes' visibility='default' id='e3018a05'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='io' type-id='e6cb3a64' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='memory_budget' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='images' type-id='6868bd0e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='cells' type-id='d41e50d9' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='pinfeed_cell_options' type-id='8d7a2f30' id='ccc3ddb9'/>
    <typedef-decl name='pinfeed_image_options' type-id='bda09afb' id='9f253460'/>
    <typedef-decl name='pinfeed_io' type-id='3ef3bbb0' id='e6cb3a64'/>
    <typedef-decl name='pinfeed_join_vars' type-id='b890d1e3' id='2c27b847'/>
    <typedef-decl name='pinfeed_on_error' type-id='377d82a8' id='5b2e96fc'/>
    <typedef-decl name='pinfeed_source_options' type-id='e3018a05' id='1df9c8f8'/>
    <qualified-type-def type-id='ccc3ddb9' const='yes' id='ad109749'/>
    <pointer-type-def type-id='ad109749' size-in-bits='64' id='d41e50d9'/>
    <qualified-type-def type-id='9f253460' const='yes' id='242a2f50'/>
    <pointer-type-def type-id='242a2f50' size-in-bits='64' id='6868bd0e'/>
    <qualified-type-def type-id='1df9c8f8' const='yes' id='700043e8'/>
    <pointer-type-def type-id='700043e8' size-in-bits='64' id='126aaa66'/>
    <function-decl name='pinfeed_source_open_many' mangled-name='pinfeed_source_open_many' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_source_open_many@@PINFEED_1.0'>
      <parameter type-id='13956559' name='inputs'/>
      <parameter type-id='b59d7dce' name='count'/>
      <parameter type-id='126aaa66' name='options'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_source_open' mangled-name='pinfeed_source_open' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_source_open@@PINFEED_1.0'>
      <parameter type-id='80f4b756' name='input'/>
      <parameter type-id='126aaa66' name='options'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='../src/api/loader.c' language='LANG_C11'>
    <enum-decl name='pinfeed_decode' id='d93fa786'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PINFEED_DECODE_AUTO' value='0'/>
      <enumerator name='PINFEED_DECODE_HOST' value='1'/>
      <enumerator name='PINFEED_DECODE_DEVICE' value='2'/>
    </enum-decl>
    <enum-decl name='pinfeed_last_batch' id='56b38a1f'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PINFEED_LAST_BATCH_KEEP' value='0'/>
      <enumerator name='PINFEED_LAST_BATCH_DROP' value='1'/>
      <enumerator name='PINFEED_LAST_BATCH_PAD' value='2'/>
    </enum-decl>
    <enum-decl name='pinfeed_layout' id='8f01d462'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PINFEED_LAYOUT_HWC' value='0'/>
      <enumerator name='PINFEED_LAYOUT_CHW' value='1'/>
    </enum-decl>
    <enum-decl name='pinfeed_notice' id='ec576848'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PINFEED_NOTICE_INFO' value='0'/>
      <enumerator name='PINFEED_NOTICE_WARNING' value='1'/>
      <enumerator name='PINFEED_NOTICE_SKIPPED' value='2'/>
    </enum-decl>
    <enum-decl name='pinfeed_split' id='d78cf894'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PINFEED_SPLIT_NONE' value='0'/>
      <enumerator name='PINFEED_SPLIT_TRAIN' value='1'/>
      <enumerator name='PINFEED_SPLIT_VALIDATION' value='2'/>
    </enum-decl>
    <enum-decl name='pinfeed_switch' id='c3386038'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PINFEED_AUTO' value='0'/>
      <enumerator name='PINFEED_ON' value='1'/>
      <enumerator name='PINFEED_OFF' value='2'/>
    </enum-decl>
    <class-decl name='pinfeed_loader_info' size-in-bits='960' is-struct='yes' visibility='default' id='522dee83'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='epoch' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='position' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='epoch_samples' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='epoch_batches' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='batch_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='rank' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='world_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='transfer' type-id='cfd981eb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='device' type-id='66a8e1d3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='locality' type-id='d0e4025d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='memory_budget' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='ring_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='pinned_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='ring_batches' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='736'>
        <var-decl name='workers' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='bound' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='776'>
        <var-decl name='device_transforms' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='784'>
        <var-decl name='reserved' type-id='0f562bd0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='device_ops' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='840'>
        <var-decl name='reserved2' type-id='d3538ec5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='bucket_size' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pinfeed_loader_options' size-in-bits='1408' is-struct='yes' visibility='default' id='f41fa6b3'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='batch_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='seed' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='last_batch' type-id='32e3bf1b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='shuffle' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='168'>
        <var-decl name='index_field' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='176'>
        <var-decl name='pack_fields' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='184'>
        <var-decl name='trace' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='sampler' type-id='ff8368c6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='ranks' type-id='db99c6df' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='transforms' type-id='efcc3b5a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='transform_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='device' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='opened_device' type-id='66a8e1d3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='outputs' type-id='68d12bbd' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='output_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='transfer' type-id='cfd981eb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='736'>
        <var-decl name='pin_memory' type-id='e8bffda4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='non_blocking' type-id='e8bffda4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='800'>
        <var-decl name='device_transforms' type-id='e8bffda4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='device_timeout_ms' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='864'>
        <var-decl name='workers' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='prefetch' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='928'>
        <var-decl name='bind' type-id='e8bffda4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='topology' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='memory_budget' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='on_notice' type-id='f21474ea' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1152'>
        <var-decl name='notice_user' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1216'>
        <var-decl name='device_ops' type-id='e8bffda4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1248'>
        <var-decl name='decode' type-id='f2a07cfa' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='pad_values' type-id='a7106ff7' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1344'>
        <var-decl name='pad_value_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pinfeed_output' size-in-bits='192' is-struct='yes' visibility='default' id='6cdacee4'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='buffer_count' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='field' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='buffers' type-id='55f4ca3e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pinfeed_pad_value' size-in-bits='128' is-struct='yes' visibility='default' id='fb3b3164'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='field' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='value' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pinfeed_sampler' size-in-bits='832' is-struct='yes' visibility='default' id='568e10af'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='split' type-id='c7477f28' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='validation_fraction' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='split_seed' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='indices' type-id='505bed1a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='index_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='weights' type-id='a6370261' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='weight_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='balance' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='draws' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='block_size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='short_last_window' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='648'>
        <var-decl name='bucket' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='656'>
        <var-decl name='reserved' type-id='0f562bd0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='bucket_by' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='bucket_size' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pinfeed_state' size-in-bits='7936' is-struct='yes' visibility='default' id='27252456'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='version' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='seed' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='epoch' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='position' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='source_length' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='data_fingerprint' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='order_fingerprint' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='mix_epoch_samples' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='mix_fingerprint' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='mix_origin' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='mix_draws' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='mix_sources' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='mix_taken' type-id='1f53233a' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pinfeed_stats' size-in-bits='3072' is-struct='yes' visibility='default' id='19250e4c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='bottleneck' type-id='9be12c06' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='batches' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='samples' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='skipped' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='transferred_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='first_batch_seconds' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='steady_seconds' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='wait_seconds' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='read_seconds' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='decode_seconds' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='transform_seconds' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='transfer_seconds' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='advice' type-id='d1617432' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2816'>
        <var-decl name='worker_cpu_seconds' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2880'>
        <var-decl name='device_decoded' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2944'>
        <var-decl name='fetched_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3008'>
        <var-decl name='network_seconds' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pinfeed_step' size-in-bits='192' is-struct='yes' visibility='default' id='779652ef'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='rows' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='samples' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='reserved' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='end' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pinfeed_transform' size-in-bits='576' is-struct='yes' visibility='default' id='aa36fe7b'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='dtype' type-id='7a5bdb9c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='field' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='mean' type-id='bc47ccdc' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='mean_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='std' type-id='bc47ccdc' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='std_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='layout' type-id='762951ae' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='416'>
        <var-decl name='pad_divisor' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='pad_value' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='480'>
        <var-decl name='normalize_total' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='swap_rb' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='520'>
        <var-decl name='log1p' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='528'>
        <var-decl name='reserved' type-id='0f562bd0' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='pinfeed_decode' type-id='d93fa786' id='f2a07cfa'/>
    <typedef-decl name='pinfeed_last_batch' type-id='56b38a1f' id='32e3bf1b'/>
    <typedef-decl name='pinfeed_layout' type-id='8f01d462' id='762951ae'/>
    <typedef-decl name='pinfeed_loader_info' type-id='522dee83' id='37d5f828'/>
    <typedef-decl name='pinfeed_loader_options' type-id='f41fa6b3' id='28969b8a'/>
    <typedef-decl name='pinfeed_notice' type-id='ec576848' id='70fde844'/>
    <typedef-decl name='pinfeed_output' type-id='6cdacee4' id='3b69e795'/>
    <typedef-decl name='pinfeed_pad_value' type-id='fb3b3164' id='5956b037'/>
    <typedef-decl name='pinfeed_sampler' type-id='568e10af' id='3ad97ef8'/>
    <typedef-decl name='pinfeed_split' type-id='d78cf894' id='c7477f28'/>
    <typedef-decl name='pinfeed_state' type-id='27252456' id='abbc745d'/>
    <typedef-decl name='pinfeed_stats' type-id='19250e4c' id='b5bc841b'/>
    <typedef-decl name='pinfeed_step' type-id='779652ef' id='37a4a11a'/>
    <typedef-decl name='pinfeed_switch' type-id='c3386038' id='e8bffda4'/>
    <typedef-decl name='pinfeed_transform' type-id='aa36fe7b' id='27b967e4'/>
    <array-type-def dimensions='1' type-id='9c313c2d' size-in-bits='7168' id='1f53233a'>
      <subrange length='112' type-id='f0981eeb' id='17c6c021'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='b96825af' size-in-bits='48' id='0f562bd0'>
      <subrange length='6' type-id='f0981eeb' id='52fa524b'/>
    </array-type-def>
    <qualified-type-def type-id='37d5f828' const='yes' id='de2af818'/>
    <pointer-type-def type-id='de2af818' size-in-bits='64' id='efa4b6b6'/>
    <qualified-type-def type-id='28969b8a' const='yes' id='c718457a'/>
    <pointer-type-def type-id='c718457a' size-in-bits='64' id='bb351cf0'/>
    <qualified-type-def type-id='2c6c9295' const='yes' id='bc5a2265'/>
    <pointer-type-def type-id='bc5a2265' size-in-bits='64' id='d0e4025d'/>
    <qualified-type-def type-id='3b69e795' const='yes' id='ce6faf45'/>
    <pointer-type-def type-id='ce6faf45' size-in-bits='64' id='68d12bbd'/>
    <qualified-type-def type-id='5956b037' const='yes' id='e23566a7'/>
    <pointer-type-def type-id='e23566a7' size-in-bits='64' id='a7106ff7'/>
    <qualified-type-def type-id='ec24b7bf' const='yes' id='29d2a52f'/>
    <pointer-type-def type-id='29d2a52f' size-in-bits='64' id='db99c6df'/>
    <qualified-type-def type-id='3ad97ef8' const='yes' id='730d07c8'/>
    <pointer-type-def type-id='730d07c8' size-in-bits='64' id='ff8368c6'/>
    <qualified-type-def type-id='abbc745d' const='yes' id='4ea1962d'/>
    <pointer-type-def type-id='4ea1962d' size-in-bits='64' id='cf5f2d05'/>
    <qualified-type-def type-id='27b967e4' const='yes' id='3d43d754'/>
    <pointer-type-def type-id='3d43d754' size-in-bits='64' id='efcc3b5a'/>
    <qualified-type-def type-id='8f92235e' const='yes' id='b9930aae'/>
    <pointer-type-def type-id='b9930aae' size-in-bits='64' id='a6798dcc'/>
    <pointer-type-def type-id='9da381c4' size-in-bits='64' id='cb785ebf'/>
    <pointer-type-def type-id='12ab688b' size-in-bits='64' id='04d5b573'/>
    <qualified-type-def type-id='07524feb' const='yes' id='24b6eba0'/>
    <pointer-type-def type-id='24b6eba0' size-in-bits='64' id='55f4ca3e'/>
    <pointer-type-def type-id='abbc745d' size-in-bits='64' id='dd7394cc'/>
    <pointer-type-def type-id='b5bc841b' size-in-bits='64' id='dd51028a'/>
    <pointer-type-def type-id='37a4a11a' size-in-bits='64' id='209f7107'/>
    <pointer-type-def type-id='44afd930' size-in-bits='64' id='f21474ea'/>
    <class-decl name='pinfeed_buffer' is-struct='yes' visibility='default' is-declaration-only='yes' id='1bd85f5c'/>
    <class-decl name='pinfeed_device' is-struct='yes' visibility='default' is-declaration-only='yes' id='6aeb4cd4'/>
    <function-decl name='pinfeed_loader_create' mangled-name='pinfeed_loader_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_loader_create@@PINFEED_1.0'>
      <parameter type-id='bb351cf0' name='given'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_loader_destroy' mangled-name='pinfeed_loader_destroy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_loader_destroy@@PINFEED_1.0'>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='pinfeed_loader_get_info' mangled-name='pinfeed_loader_get_info' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_loader_get_info@@PINFEED_1.0'>
      <return type-id='efa4b6b6'/>
    </function-decl>
    <function-decl name='pinfeed_loader_field' mangled-name='pinfeed_loader_field' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_loader_field@@PINFEED_1.0'>
      <parameter type-id='b59d7dce' name='index'/>
      <return type-id='d81e6d01'/>
    </function-decl>
    <function-decl name='pinfeed_loader_start' mangled-name='pinfeed_loader_start' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_loader_start@@PINFEED_1.0'>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_loader_next_within' mangled-name='pinfeed_loader_next_within' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_loader_next_within@@PINFEED_1.0'>
      <parameter type-id='9da381c4' name='timeout_ms'/>
      <parameter type-id='04d5b573' name='out'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_loader_next' mangled-name='pinfeed_loader_next' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_loader_next@@PINFEED_1.0'>
      <parameter type-id='04d5b573' name='out'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_loader_cancel' mangled-name='pinfeed_loader_cancel' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_loader_cancel@@PINFEED_1.0'>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='pinfeed_loader_seek' mangled-name='pinfeed_loader_seek' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_loader_seek@@PINFEED_1.0'>
      <parameter type-id='9c313c2d' name='epoch'/>
      <parameter type-id='9c313c2d' name='position'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_loader_set_state' mangled-name='pinfeed_loader_set_state' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_loader_set_state@@PINFEED_1.0'>
      <parameter type-id='cf5f2d05' name='given'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_loader_set_order' mangled-name='pinfeed_loader_set_order' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_loader_set_order@@PINFEED_1.0'>
      <parameter type-id='505bed1a' name='indices'/>
      <parameter type-id='b59d7dce' name='count'/>
      <parameter type-id='a6798dcc' name='batch_sizes'/>
      <parameter type-id='b59d7dce' name='batch_count'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_loader_gather' mangled-name='pinfeed_loader_gather' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_loader_gather@@PINFEED_1.1'>
      <parameter type-id='9c313c2d' name='epoch'/>
      <parameter type-id='505bed1a' name='indices'/>
      <parameter type-id='8f92235e' name='count'/>
      <parameter type-id='04d5b573' name='out'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_loader_transform' mangled-name='pinfeed_loader_transform' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_loader_transform@@PINFEED_1.1'>
      <parameter type-id='3683b2dd' name='arrays'/>
      <parameter type-id='b59d7dce' name='count'/>
      <parameter type-id='04d5b573' name='out'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_loader_get_state' mangled-name='pinfeed_loader_get_state' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_loader_get_state@@PINFEED_1.0'>
      <parameter type-id='dd7394cc' name='out'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_loader_step' mangled-name='pinfeed_loader_step' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_loader_step@@PINFEED_1.1'>
      <parameter type-id='9c313c2d' name='epoch'/>
      <parameter type-id='9c313c2d' name='position'/>
      <parameter type-id='209f7107' name='step'/>
      <parameter type-id='cb785ebf' name='indices'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_loader_get_stats' mangled-name='pinfeed_loader_get_stats' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_loader_get_stats@@PINFEED_1.0'>
      <parameter type-id='dd51028a' name='out'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_loader_write_trace' mangled-name='pinfeed_loader_write_trace' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_loader_write_trace@@PINFEED_1.0'>
      <parameter type-id='80f4b756' name='path'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-type size-in-bits='64' id='44afd930'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='70fde844'/>
      <parameter type-id='80f4b756'/>
      <return type-id='48b5725f'/>
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='../src/api/loader_options.c' language='LANG_C11'>
    <typedef-decl name='pinfeed_order' type-id='3de71ff7' id='f30f0090'/>
    <qualified-type-def type-id='6864358d' const='yes' id='f656f262'/>
    <pointer-type-def type-id='f656f262' size-in-bits='64' id='12df6758'/>
    <pointer-type-def type-id='f30f0090' size-in-bits='64' id='241b306f'/>
    <pointer-type-def type-id='241b306f' size-in-bits='64' id='1bccfc9f'/>
    <class-decl name='pinfeed_order' is-struct='yes' visibility='default' is-declaration-only='yes' id='3de71ff7'/>
    <class-decl name='pinfeed_settings' is-struct='yes' visibility='default' is-declaration-only='yes' id='fe0f34ec'/>
    <function-decl name='pinfeed_loader_create_with' mangled-name='pinfeed_loader_create_with' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_loader_create_with@@PINFEED_1.1'>
      <parameter type-id='6864358d' name='settings'/>
      <parameter type-id='12df6758' name='field_settings'/>
      <parameter type-id='b59d7dce' name='field_count'/>
      <parameter type-id='bb351cf0' name='base'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_order_create_with' mangled-name='pinfeed_order_create_with' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_order_create_with@@PINFEED_1.1'>
      <parameter type-id='9da381c4' name='samples'/>
      <parameter type-id='6864358d' name='settings'/>
      <parameter type-id='1bccfc9f' name='out'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='../src/api/ops.c' language='LANG_C11'>
    <class-decl name='pinfeed_op_info' size-in-bits='256' is-struct='yes' visibility='default' id='30663a3b'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='help' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='options' type-id='a5d43031' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='option_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='pinfeed_op_info' type-id='30663a3b' id='9bb110bc'/>
    <qualified-type-def type-id='9bb110bc' const='yes' id='ccc7fdac'/>
    <pointer-type-def type-id='ccc7fdac' size-in-bits='64' id='e4d419f2'/>
    <function-decl name='pinfeed_op_get' mangled-name='pinfeed_op_get' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_op_get@@PINFEED_1.1'>
      <parameter type-id='b59d7dce' name='index'/>
      <return type-id='e4d419f2'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='../src/api/options.c' language='LANG_C11'>
    <class-decl name='pinfeed_settings' is-struct='yes' visibility='default' is-declaration-only='yes' id='fe0f34ed'/>
    <function-decl name='pinfeed_settings_create' mangled-name='pinfeed_settings_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_settings_create@@PINFEED_1.1'>
      <parameter type-id='f2ee9d8c' name='out'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_source_open_with' mangled-name='pinfeed_source_open_with' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_source_open_with@@PINFEED_1.1'>
      <parameter type-id='13956559' name='inputs'/>
      <parameter type-id='b59d7dce' name='count'/>
      <parameter type-id='6864358d' name='settings'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_list_members' mangled-name='pinfeed_list_members' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_list_members@@PINFEED_1.1'>
      <parameter type-id='80f4b756' name='input'/>
      <parameter type-id='6864358d' name='settings'/>
      <parameter type-id='5129b744' name='visit'/>
      <parameter type-id='eaa32e2f' name='user'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-type size-in-bits='64' id='b8a645a3'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='13956559'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='../src/api/order.c' language='LANG_C11'>
    <qualified-type-def type-id='f30f0090' const='yes' id='3a836280'/>
    <pointer-type-def type-id='3a836280' size-in-bits='64' id='c6d4519e'/>
    <function-decl name='pinfeed_order_create' mangled-name='pinfeed_order_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_order_create@@PINFEED_1.1'>
      <parameter type-id='9da381c4' name='samples'/>
      <parameter type-id='bb351cf0' name='options'/>
      <parameter type-id='1bccfc9f' name='out'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_order_destroy' mangled-name='pinfeed_order_destroy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_order_destroy@@PINFEED_1.1'>
      <parameter type-id='241b306f' name='order'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='pinfeed_order_epoch_samples' mangled-name='pinfeed_order_epoch_samples' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_order_epoch_samples@@PINFEED_1.1'>
      <parameter type-id='c6d4519e' name='order'/>
      <return type-id='9da381c4'/>
    </function-decl>
    <function-decl name='pinfeed_order_epoch_batches' mangled-name='pinfeed_order_epoch_batches' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_order_epoch_batches@@PINFEED_1.1'>
      <parameter type-id='c6d4519e' name='order'/>
      <return type-id='9da381c4'/>
    </function-decl>
    <function-decl name='pinfeed_order_step' mangled-name='pinfeed_order_step' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_order_step@@PINFEED_1.1'>
      <parameter type-id='c6d4519e' name='order'/>
      <parameter type-id='9c313c2d' name='epoch'/>
      <parameter type-id='9c313c2d' name='position'/>
      <parameter type-id='209f7107' name='step'/>
      <parameter type-id='cb785ebf' name='indices'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_order_get_state' mangled-name='pinfeed_order_get_state' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_order_get_state@@PINFEED_1.1'>
      <parameter type-id='c6d4519e' name='order'/>
      <parameter type-id='dd7394cc' name='state'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_order_follow_state' mangled-name='pinfeed_order_follow_state' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_order_follow_state@@PINFEED_1.1'>
      <parameter type-id='241b306f' name='order'/>
      <parameter type-id='cf5f2d05' name='given'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='../src/api/overwrite.c' language='LANG_C11'>
    <function-decl name='pinfeed_check_file_kind' mangled-name='pinfeed_check_file_kind' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_check_file_kind@@PINFEED_1.1'>
      <parameter type-id='80f4b756' name='path'/>
      <parameter type-id='80f4b756' name='signature'/>
      <parameter type-id='80f4b756' name='kind'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_check_not_input' mangled-name='pinfeed_check_not_input' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_check_not_input@@PINFEED_1.1'>
      <parameter type-id='80f4b756' name='path'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='../src/api/register.c' language='LANG_C11'>
    <enum-decl name='pinfeed_path_kind' id='d1f955be'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PINFEED_PATH_FILE' value='0'/>
      <enumerator name='PINFEED_PATH_FOLDER' value='1'/>
      <enumerator name='PINFEED_PATH_OTHER' value='2'/>
    </enum-decl>
    <class-decl name='pinfeed_file_array' size-in-bits='1344' is-struct='yes' visibility='default' id='395db649'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='dtype' type-id='7a5bdb9c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='row_stride' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='ndim' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='big_endian' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='296'>
        <var-decl name='reserved' type-id='d3490169' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='shape' type-id='0a5bb98a' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pinfeed_format' size-in-bits='384' is-struct='yes' visibility='default' id='c61d4d32'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='option_count' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='options' type-id='a5d43031' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='user' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='recognises' type-id='db0a8a7f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='open' type-id='b61d34ae' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pinfeed_input' size-in-bits='384' is-struct='yes' visibility='default' id='f0d28fdb'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='field' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='path' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='member' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='file' type-id='6b7fabd3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='head' type-id='9f7200cf' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='head_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pinfeed_path_info' size-in-bits='192' is-struct='yes' visibility='default' id='28cec12f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='kind' type-id='fa6389b2' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='reserved' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='identity' type-id='c1c22e6c' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pinfeed_storage' size-in-bits='896' is-struct='yes' visibility='default' id='fb31b5c6'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='option_count' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='scheme' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='options' type-id='a5d43031' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='user' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='connect' type-id='cb470fad' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='disconnect' type-id='b7f9d8e6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='stat' type-id='8261de46' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='list' type-id='d87f8bac' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='open' type-id='bb78b205' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='close' type-id='58f03bd4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='read' type-id='b5bb4822' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='hint' type-id='b4170169' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='is_whole' type-id='e84b1887' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='admit' type-id='7c0b0d29' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pinfeed_stored_file' size-in-bits='448' is-struct='yes' visibility='default' id='3838b3cd'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='session' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='path' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='io' type-id='e6cb3a64' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='brief' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='168'>
        <var-decl name='reserved' type-id='d3490169' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='size' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='handle' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='version' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='pinfeed_file' type-id='5b3c9023' id='701e60ae'/>
    <typedef-decl name='pinfeed_file_array' type-id='395db649' id='5496e258'/>
    <typedef-decl name='pinfeed_format' type-id='c61d4d32' id='f989dbbb'/>
    <typedef-decl name='pinfeed_input' type-id='f0d28fdb' id='e77cba2c'/>
    <typedef-decl name='pinfeed_path_info' type-id='28cec12f' id='79e0064c'/>
    <typedef-decl name='pinfeed_path_kind' type-id='d1f955be' id='fa6389b2'/>
    <typedef-decl name='pinfeed_storage' type-id='fb31b5c6' id='2dbed879'/>
    <typedef-decl name='pinfeed_stored_file' type-id='3838b3cd' id='f187c61e'/>
    <typedef-decl name='pinfeed_visit_entry' type-id='9d9d321f' id='c924dc08'/>
    <array-type-def dimensions='1' type-id='9c313c2d' size-in-bits='128' id='c1c22e6c'>
      <subrange length='2' type-id='f0981eeb' id='52efc4ef'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='b96825af' size-in-bits='24' id='d3490169'>
      <subrange length='3' type-id='f0981eeb' id='56f209d2'/>
    </array-type-def>
    <pointer-type-def type-id='ce286053' size-in-bits='64' id='e84b1887'/>
    <pointer-type-def type-id='67a326db' size-in-bits='64' id='db0a8a7f'/>
    <pointer-type-def type-id='a84c031d' size-in-bits='64' id='26a90f95'/>
    <qualified-type-def type-id='701e60ae' const='yes' id='5e6597fe'/>
    <pointer-type-def type-id='5e6597fe' size-in-bits='64' id='6dee02bc'/>
    <qualified-type-def type-id='5496e258' const='yes' id='e1afa368'/>
    <pointer-type-def type-id='e1afa368' size-in-bits='64' id='897e00e6'/>
    <qualified-type-def type-id='f989dbbb' const='yes' id='cf70cb8b'/>
    <pointer-type-def type-id='cf70cb8b' size-in-bits='64' id='2f908e73'/>
    <qualified-type-def type-id='e77cba2c' const='yes' id='119f197c'/>
    <pointer-type-def type-id='119f197c' size-in-bits='64' id='1374e262'/>
    <qualified-type-def type-id='79e0064c' const='yes' id='18d3385c'/>
    <pointer-type-def type-id='18d3385c' size-in-bits='64' id='8a81e1c2'/>
    <qualified-type-def type-id='2dbed879' const='yes' id='94b47009'/>
    <pointer-type-def type-id='94b47009' size-in-bits='64' id='3b0c8719'/>
    <qualified-type-def type-id='f187c61e' const='yes' id='42fd110e'/>
    <pointer-type-def type-id='42fd110e' size-in-bits='64' id='9861fbac'/>
    <qualified-type-def type-id='b96825af' const='yes' id='2b61797f'/>
    <pointer-type-def type-id='2b61797f' size-in-bits='64' id='9f7200cf'/>
    <pointer-type-def type-id='701e60ae' size-in-bits='64' id='6b7fabd3'/>
    <pointer-type-def type-id='79e0064c' size-in-bits='64' id='875ac287'/>
    <pointer-type-def type-id='f187c61e' size-in-bits='64' id='3a81b0fd'/>
    <pointer-type-def type-id='c924dc08' size-in-bits='64' id='5117bfcf'/>
    <pointer-type-def type-id='ae5a4790' size-in-bits='64' id='b5bb4822'/>
    <pointer-type-def type-id='f79630e1' size-in-bits='64' id='bb78b205'/>
    <pointer-type-def type-id='f7d2a4b5' size-in-bits='64' id='7c0b0d29'/>
    <pointer-type-def type-id='646c66f4' size-in-bits='64' id='8261de46'/>
    <pointer-type-def type-id='8454652a' size-in-bits='64' id='d87f8bac'/>
    <pointer-type-def type-id='ea32b7fc' size-in-bits='64' id='b61d34ae'/>
    <pointer-type-def type-id='868e6339' size-in-bits='64' id='cb470fad'/>
    <pointer-type-def type-id='7371e355' size-in-bits='64' id='b4170169'/>
    <pointer-type-def type-id='1f70765a' size-in-bits='64' id='58f03bd4'/>
    <class-decl name='pinfeed_file' is-struct='yes' visibility='default' is-declaration-only='yes' id='5b3c9023'/>
    <class-decl name='pinfeed_settings' is-struct='yes' visibility='default' is-declaration-only='yes' id='fe0f34ee'/>
    <function-decl name='pinfeed_storage_register' mangled-name='pinfeed_storage_register' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_storage_register@@PINFEED_1.1'>
      <parameter type-id='3b0c8719' name='storage'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_format_register' mangled-name='pinfeed_format_register' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_format_register@@PINFEED_1.1'>
      <parameter type-id='2f908e73' name='format'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_file_retain' mangled-name='pinfeed_file_retain' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_file_retain@@PINFEED_1.1'>
      <parameter type-id='6b7fabd3' name='file'/>
      <return type-id='6b7fabd3'/>
    </function-decl>
    <function-decl name='pinfeed_file_release' mangled-name='pinfeed_file_release' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_file_release@@PINFEED_1.1'>
      <parameter type-id='6b7fabd3' name='file'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='pinfeed_file_size' mangled-name='pinfeed_file_size' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_file_size@@PINFEED_1.1'>
      <parameter type-id='6dee02bc' name='file'/>
      <return type-id='9c313c2d'/>
    </function-decl>
    <function-decl name='pinfeed_file_read' mangled-name='pinfeed_file_read' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_file_read@@PINFEED_1.1'>
      <parameter type-id='6b7fabd3' name='file'/>
      <parameter type-id='9c313c2d' name='offset'/>
      <parameter type-id='eaa32e2f' name='bytes'/>
      <parameter type-id='b59d7dce' name='size'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_source_from_file' mangled-name='pinfeed_source_from_file' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_source_from_file@@PINFEED_1.1'>
      <parameter type-id='6b7fabd3' name='file'/>
      <parameter type-id='897e00e6' name='array'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-type size-in-bits='64' id='ce286053'>
      <parameter type-id='9861fbac'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='67a326db'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='1374e262'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='ae5a4790'>
      <parameter type-id='9861fbac'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b608f749'/>
      <return type-id='87d386da'/>
    </function-type>
    <function-type size-in-bits='64' id='f79630e1'>
      <parameter type-id='3a81b0fd'/>
      <parameter type-id='b608f749'/>
      <return type-id='87d386da'/>
    </function-type>
    <function-type size-in-bits='64' id='f7d2a4b5'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='26a90f95'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b608f749'/>
      <return type-id='87d386da'/>
    </function-type>
    <function-type size-in-bits='64' id='9d9d321f'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='8a81e1c2'/>
      <parameter type-id='b608f749'/>
      <return type-id='87d386da'/>
    </function-type>
    <function-type size-in-bits='64' id='646c66f4'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='875ac287'/>
      <parameter type-id='b608f749'/>
      <return type-id='87d386da'/>
    </function-type>
    <function-type size-in-bits='64' id='8454652a'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='5117bfcf'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b608f749'/>
      <return type-id='87d386da'/>
    </function-type>
    <function-type size-in-bits='64' id='ea32b7fc'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='1374e262'/>
      <parameter type-id='6864358d'/>
      <parameter type-id='b608f749'/>
      <return type-id='87d386da'/>
    </function-type>
    <function-type size-in-bits='64' id='868e6339'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='6864358d'/>
      <parameter type-id='63e171df'/>
      <parameter type-id='b608f749'/>
      <return type-id='87d386da'/>
    </function-type>
    <function-type size-in-bits='64' id='7371e355'>
      <parameter type-id='9861fbac'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='1f70765a'>
      <parameter type-id='3a81b0fd'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='c5c76c9c'>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='../src/api/state.c' language='LANG_C11'>
    <function-decl name='pinfeed_state_encode' mangled-name='pinfeed_state_encode' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_state_encode@@PINFEED_1.0'>
      <parameter type-id='cf5f2d05' name='given'/>
      <parameter type-id='eaa32e2f' name='bytes'/>
      <parameter type-id='b59d7dce' name='capacity'/>
      <parameter type-id='78c01427' name='size'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_state_decode' mangled-name='pinfeed_state_decode' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_state_decode@@PINFEED_1.0'>
      <parameter type-id='eaa32e2f' name='bytes'/>
      <parameter type-id='b59d7dce' name='size'/>
      <parameter type-id='dd7394cc' name='out'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_state_save' mangled-name='pinfeed_state_save' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_state_save@@PINFEED_1.0'>
      <parameter type-id='cf5f2d05' name='state'/>
      <parameter type-id='80f4b756' name='path'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_state_load' mangled-name='pinfeed_state_load' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_state_load@@PINFEED_1.0'>
      <parameter type-id='80f4b756' name='path'/>
      <parameter type-id='dd7394cc' name='state'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='../src/api/table.c' language='LANG_C11'>
    <class-decl name='ArrowArray' size-in-bits='640' is-struct='yes' visibility='default' id='70f30c37'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='length' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='null_count' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='offset' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='n_buffers' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='n_children' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='buffers' type-id='63e171df' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='children' type-id='4d254e8f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='dictionary' type-id='18988cbf' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='release' type-id='25c39576' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='private_data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ArrowSchema' size-in-bits='576' is-struct='yes' visibility='default' id='d2141ee9'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='format' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='metadata' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='flags' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='n_children' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='children' type-id='af7ca5a1' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='dictionary' type-id='9f930c51' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='release' type-id='7a5936e0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='private_data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pinfeed_group_load' size-in-bits='960' is-struct='yes' visibility='default' id='01b8e2e5'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='group' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='columns' type-id='ee21e71c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='column_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='brief' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='200'>
        <var-decl name='reserved' type-id='d3538ec5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='array' type-id='70f30c37' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pinfeed_table' size-in-bits='512' is-struct='yes' visibility='default' id='284b9a3f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='resident' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='40'>
        <var-decl name='reserved' type-id='d3490169' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='schema' type-id='d0b7e36c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='group_rows' type-id='505bed1a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='group_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='user' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='load' type-id='92436cb3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='destroy' type-id='b7f9d8e6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='extents' type-id='713a56f5' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='pinfeed_group_load' type-id='01b8e2e5' id='a8b0c150'/>
    <typedef-decl name='pinfeed_table' type-id='284b9a3f' id='4ac8249c'/>
    <pointer-type-def type-id='70f30c37' size-in-bits='64' id='18988cbf'/>
    <pointer-type-def type-id='18988cbf' size-in-bits='64' id='4d254e8f'/>
    <pointer-type-def type-id='d2141ee9' size-in-bits='64' id='9f930c51'/>
    <pointer-type-def type-id='9f930c51' size-in-bits='64' id='af7ca5a1'/>
    <qualified-type-def type-id='d2141ee9' const='yes' id='298f624e'/>
    <pointer-type-def type-id='298f624e' size-in-bits='64' id='d0b7e36c'/>
    <qualified-type-def type-id='4ac8249c' const='yes' id='ff16cd6c'/>
    <pointer-type-def type-id='ff16cd6c' size-in-bits='64' id='d6e52532'/>
    <qualified-type-def type-id='b59d7dce' const='yes' id='d0fa5dde'/>
    <pointer-type-def type-id='d0fa5dde' size-in-bits='64' id='ee21e71c'/>
    <qualified-type-def type-id='9c313c2d' const='yes' id='c3b7ba7d'/>
    <pointer-type-def type-id='c3b7ba7d' size-in-bits='64' id='713a56f5'/>
    <pointer-type-def type-id='a8b0c150' size-in-bits='64' id='8a61d1e5'/>
    <pointer-type-def type-id='97cb8df7' size-in-bits='64' id='92436cb3'/>
    <pointer-type-def type-id='a42e62b4' size-in-bits='64' id='25c39576'/>
    <pointer-type-def type-id='7b92833e' size-in-bits='64' id='7a5936e0'/>
    <class-decl name='pinfeed_settings' is-struct='yes' visibility='default' is-declaration-only='yes' id='fe0f34ef'/>
    <function-decl name='pinfeed_source_from_table' mangled-name='pinfeed_source_from_table' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_source_from_table@@PINFEED_1.1'>
      <parameter type-id='d6e52532' name='table'/>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='6864358d' name='settings'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-type size-in-bits='64' id='97cb8df7'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='8a61d1e5'/>
      <parameter type-id='b608f749'/>
      <return type-id='87d386da'/>
    </function-type>
    <function-type size-in-bits='64' id='a42e62b4'>
      <parameter type-id='18988cbf'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='7b92833e'>
      <parameter type-id='9f930c51'/>
      <return type-id='48b5725f'/>
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='../src/base/dtype.c' language='LANG_C11'>
    <type-decl name='char' size-in-bits='8' id='a84c031d'/>
    <enum-decl name='pinfeed_dtype' id='33f5fef0'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PINFEED_DTYPE_AUTO' value='0'/>
      <enumerator name='PINFEED_BOOL' value='1'/>
      <enumerator name='PINFEED_INT8' value='2'/>
      <enumerator name='PINFEED_UINT8' value='3'/>
      <enumerator name='PINFEED_INT16' value='4'/>
      <enumerator name='PINFEED_UINT16' value='5'/>
      <enumerator name='PINFEED_INT32' value='6'/>
      <enumerator name='PINFEED_UINT32' value='7'/>
      <enumerator name='PINFEED_INT64' value='8'/>
      <enumerator name='PINFEED_UINT64' value='9'/>
      <enumerator name='PINFEED_FLOAT16' value='10'/>
      <enumerator name='PINFEED_BFLOAT16' value='11'/>
      <enumerator name='PINFEED_FLOAT32' value='12'/>
      <enumerator name='PINFEED_FLOAT64' value='13'/>
      <enumerator name='PINFEED_COMPLEX64' value='14'/>
      <enumerator name='PINFEED_COMPLEX128' value='15'/>
    </enum-decl>
    <typedef-decl name='pinfeed_dtype' type-id='33f5fef0' id='7a5bdb9c'/>
    <typedef-decl name='size_t' type-id='f0981eeb' id='b59d7dce'/>
    <type-decl name='unnamed-enum-underlying-type-32' is-anonymous='yes' size-in-bits='32' alignment-in-bits='32' id='9cac1fee'/>
    <type-decl name='unsigned long int' size-in-bits='64' id='f0981eeb'/>
    <qualified-type-def type-id='a84c031d' const='yes' id='9b45d938'/>
    <pointer-type-def type-id='9b45d938' size-in-bits='64' id='80f4b756'/>
    <function-decl name='pinfeed_dtype_name' mangled-name='pinfeed_dtype_name' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_dtype_name@@PINFEED_1.0'>
      <parameter type-id='7a5bdb9c' name='dtype'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='pinfeed_dtype_size' mangled-name='pinfeed_dtype_size' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_dtype_size@@PINFEED_1.0'>
      <parameter type-id='7a5bdb9c' name='dtype'/>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='pinfeed_dtype_from_name' mangled-name='pinfeed_dtype_from_name' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_dtype_from_name@@PINFEED_1.0'>
      <parameter type-id='80f4b756' name='name'/>
      <return type-id='7a5bdb9c'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='../src/base/error.c' language='LANG_C11'>
    <enum-decl name='pinfeed_status' id='1f15d256'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PINFEED_OK' value='0'/>
      <enumerator name='PINFEED_END' value='1'/>
      <enumerator name='PINFEED_TIMEOUT' value='2'/>
      <enumerator name='PINFEED_CANCELLED' value='3'/>
      <enumerator name='PINFEED_ERROR_ARGUMENT' value='-1'/>
      <enumerator name='PINFEED_ERROR_IO' value='-2'/>
      <enumerator name='PINFEED_ERROR_DATA' value='-3'/>
      <enumerator name='PINFEED_ERROR_UNSUPPORTED' value='-4'/>
      <enumerator name='PINFEED_ERROR_MEMORY' value='-5'/>
      <enumerator name='PINFEED_ERROR_DEVICE' value='-6'/>
      <enumerator name='PINFEED_ERROR_USAGE' value='-7'/>
      <enumerator name='PINFEED_ERROR_SYSTEM' value='-8'/>
    </enum-decl>
    <typedef-decl name='pinfeed_status' type-id='1f15d256' id='87d386da'/>
    <function-decl name='pinfeed_status_name' mangled-name='pinfeed_status_name' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_status_name@@PINFEED_1.0'>
      <parameter type-id='87d386da' name='status'/>
      <return type-id='80f4b756'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='../src/base/option_value.c' language='LANG_C11'>
    <enum-decl name='pinfeed_option_scope' id='5d3c22da'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PINFEED_SCOPE_SOURCE' value='0'/>
      <enumerator name='PINFEED_SCOPE_LOADER' value='1'/>
      <enumerator name='PINFEED_SCOPE_TRANSFORM' value='2'/>
      <enumerator name='PINFEED_SCOPE_PROGRAM' value='3'/>
    </enum-decl>
    <enum-decl name='pinfeed_option_type' id='9f7b0a7e'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PINFEED_OPTION_BOOL' value='0'/>
      <enumerator name='PINFEED_OPTION_SWITCH' value='1'/>
      <enumerator name='PINFEED_OPTION_CHOICE' value='2'/>
      <enumerator name='PINFEED_OPTION_WHOLE' value='3'/>
      <enumerator name='PINFEED_OPTION_SIZE' value='4'/>
      <enumerator name='PINFEED_OPTION_REAL' value='5'/>
      <enumerator name='PINFEED_OPTION_REALS' value='6'/>
      <enumerator name='PINFEED_OPTION_EXTENT' value='7'/>
      <enumerator name='PINFEED_OPTION_TEXT' value='8'/>
      <enumerator name='PINFEED_OPTION_TEXTS' value='9'/>
      <enumerator name='PINFEED_OPTION_NAMES' value='10'/>
      <enumerator name='PINFEED_OPTION_SAMPLES' value='11'/>
      <enumerator name='PINFEED_OPTION_WEIGHTS' value='12'/>
    </enum-decl>
    <typedef-decl name='pinfeed_option_scope' type-id='5d3c22da' id='1d21b0be'/>
    <typedef-decl name='pinfeed_option_type' type-id='9f7b0a7e' id='f842774a'/>
    <function-decl name='pinfeed_option_type_name' mangled-name='pinfeed_option_type_name' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_option_type_name@@PINFEED_1.1'>
      <parameter type-id='f842774a' name='type'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='pinfeed_option_scope_name' mangled-name='pinfeed_option_scope_name' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_option_scope_name@@PINFEED_1.1'>
      <parameter type-id='1d21b0be' name='scope'/>
      <return type-id='80f4b756'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='../src/base/progress.c' language='LANG_C11'>
    <type-decl name='bool' size-in-bits='8' id='c894953d'/>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='16352' id='01c9a98f'>
      <subrange length='2044' type-id='f0981eeb' id='a513c527'/>
    </array-type-def>
    <class-decl name='pinfeed_error' size-in-bits='16384' is-struct='yes' visibility='default' id='ff4085b1'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='status' type-id='87d386da' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='message' type-id='01c9a98f' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='pinfeed_error' type-id='ff4085b1' id='e366751e'/>
    <pointer-type-def type-id='b9c9a5c0' size-in-bits='64' id='32246342'/>
    <pointer-type-def type-id='e366751e' size-in-bits='64' id='b608f749'/>
    <type-decl name='void' id='48b5725f'/>
    <function-decl name='pinfeed_storage_on_wait' mangled-name='pinfeed_storage_on_wait' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_storage_on_wait@@PINFEED_1.1'>
      <parameter type-id='32246342' name='goes_on'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='pinfeed_storage_check_wait' mangled-name='pinfeed_storage_check_wait' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_storage_check_wait@@PINFEED_1.1'>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-type size-in-bits='64' id='b9c9a5c0'>
      <return type-id='c894953d'/>
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='../src/base/settings.c' language='LANG_C11'>
    <type-decl name='double' size-in-bits='64' id='a0eb0f08'/>
    <class-decl name='pinfeed_option' size-in-bits='832' is-struct='yes' visibility='default' id='db14ae74'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='type' type-id='f842774a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='help' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='default_value' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='choices' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='placeholder' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='topic' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='needs' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='flag' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='min' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='max' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='min_count' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='736'>
        <var-decl name='max_count' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='scope' type-id='1d21b0be' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='800'>
        <var-decl name='positive' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='808'>
        <var-decl name='ascending' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='816'>
        <var-decl name='required' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='824'>
        <var-decl name='common' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pinfeed_progress' size-in-bits='256' is-struct='yes' visibility='default' id='7700e826'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='task' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='path' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='done' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='total' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='__uint32_t' type-id='f0981eec' id='62f1140c'/>
    <typedef-decl name='__uint64_t' type-id='f0981eeb' id='8910171f'/>
    <typedef-decl name='pinfeed_on_progress' type-id='dc53f4b0' id='73e4ca85'/>
    <typedef-decl name='pinfeed_option' type-id='db14ae74' id='5d8291f1'/>
    <typedef-decl name='pinfeed_progress' type-id='7700e826' id='f56eb24b'/>
    <typedef-decl name='pinfeed_settings' type-id='fe0f34f0' id='0068a425'/>
    <typedef-decl name='uint32_t' type-id='62f1140c' id='8f92235e'/>
    <typedef-decl name='uint64_t' type-id='8910171f' id='9c313c2d'/>
    <type-decl name='unsigned int' size-in-bits='32' id='f0981eec'/>
    <qualified-type-def type-id='80f4b756' const='yes' id='b99c00c9'/>
    <pointer-type-def type-id='b99c00c9' size-in-bits='64' id='13956559'/>
    <qualified-type-def type-id='a0eb0f08' const='yes' id='c80c3491'/>
    <pointer-type-def type-id='c80c3491' size-in-bits='64' id='a6370261'/>
    <qualified-type-def type-id='5d8291f1' const='yes' id='47223181'/>
    <pointer-type-def type-id='47223181' size-in-bits='64' id='a5d43031'/>
    <qualified-type-def type-id='f56eb24b' const='yes' id='6f3bfb7b'/>
    <pointer-type-def type-id='6f3bfb7b' size-in-bits='64' id='6c6ca083'/>
    <qualified-type-def type-id='0068a425' const='yes' id='a5d1e075'/>
    <pointer-type-def type-id='a5d1e075' size-in-bits='64' id='6864358d'/>
    <pointer-type-def type-id='73e4ca85' size-in-bits='64' id='86b598a4'/>
    <pointer-type-def type-id='0068a425' size-in-bits='64' id='75a293ee'/>
    <pointer-type-def type-id='75a293ee' size-in-bits='64' id='f2ee9d8c'/>
    <pointer-type-def type-id='b59d7dce' size-in-bits='64' id='78c01427'/>
    <pointer-type-def type-id='48b5725f' size-in-bits='64' id='eaa32e2f'/>
    <class-decl name='pinfeed_settings' is-struct='yes' visibility='default' is-declaration-only='yes' id='fe0f34f0'/>
    <function-decl name='pinfeed_settings_add_option' mangled-name='pinfeed_settings_add_option' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_settings_add_option@@PINFEED_1.1'>
      <parameter type-id='75a293ee' name='settings'/>
      <parameter type-id='a5d43031' name='option'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_settings_create_for' mangled-name='pinfeed_settings_create_for' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_settings_create_for@@PINFEED_1.1'>
      <parameter type-id='a5d43031' name='schema'/>
      <parameter type-id='b59d7dce' name='count'/>
      <parameter type-id='f2ee9d8c' name='out'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_settings_destroy' mangled-name='pinfeed_settings_destroy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_settings_destroy@@PINFEED_1.1'>
      <parameter type-id='75a293ee' name='settings'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='pinfeed_settings_option' mangled-name='pinfeed_settings_option' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_settings_option@@PINFEED_1.1'>
      <parameter type-id='6864358d' name='settings'/>
      <parameter type-id='b59d7dce' name='index'/>
      <return type-id='a5d43031'/>
    </function-decl>
    <function-decl name='pinfeed_settings_find' mangled-name='pinfeed_settings_find' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_settings_find@@PINFEED_1.1'>
      <parameter type-id='6864358d' name='settings'/>
      <parameter type-id='80f4b756' name='name'/>
      <return type-id='a5d43031'/>
    </function-decl>
    <function-decl name='pinfeed_settings_set' mangled-name='pinfeed_settings_set' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_settings_set@@PINFEED_1.1'>
      <parameter type-id='75a293ee' name='settings'/>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='80f4b756' name='text'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_settings_set_numbers' mangled-name='pinfeed_settings_set_numbers' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_settings_set_numbers@@PINFEED_1.1'>
      <parameter type-id='75a293ee' name='settings'/>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='a6370261' name='numbers'/>
      <parameter type-id='b59d7dce' name='count'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_settings_set_texts' mangled-name='pinfeed_settings_set_texts' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_settings_set_texts@@PINFEED_1.1'>
      <parameter type-id='75a293ee' name='settings'/>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='13956559' name='texts'/>
      <parameter type-id='b59d7dce' name='count'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_settings_on_progress' mangled-name='pinfeed_settings_on_progress' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_settings_on_progress@@PINFEED_1.1'>
      <parameter type-id='75a293ee' name='settings'/>
      <parameter type-id='86b598a4' name='callback'/>
      <parameter type-id='eaa32e2f' name='user'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='pinfeed_settings_check' mangled-name='pinfeed_settings_check' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_settings_check@@PINFEED_1.1'>
      <parameter type-id='6864358d' name='settings'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_settings_given' mangled-name='pinfeed_settings_given' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_settings_given@@PINFEED_1.1'>
      <parameter type-id='6864358d' name='settings'/>
      <parameter type-id='80f4b756' name='name'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='pinfeed_settings_whole' mangled-name='pinfeed_settings_whole' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_settings_whole@@PINFEED_1.1'>
      <parameter type-id='6864358d' name='settings'/>
      <parameter type-id='80f4b756' name='name'/>
      <return type-id='9c313c2d'/>
    </function-decl>
    <function-decl name='pinfeed_settings_real' mangled-name='pinfeed_settings_real' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_settings_real@@PINFEED_1.1'>
      <parameter type-id='6864358d' name='settings'/>
      <parameter type-id='80f4b756' name='name'/>
      <return type-id='a0eb0f08'/>
    </function-decl>
    <function-decl name='pinfeed_settings_text' mangled-name='pinfeed_settings_text' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_settings_text@@PINFEED_1.1'>
      <parameter type-id='6864358d' name='settings'/>
      <parameter type-id='80f4b756' name='name'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='pinfeed_settings_numbers' mangled-name='pinfeed_settings_numbers' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_settings_numbers@@PINFEED_1.1'>
      <parameter type-id='6864358d' name='settings'/>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='78c01427' name='count'/>
      <return type-id='a6370261'/>
    </function-decl>
    <function-decl name='pinfeed_settings_texts' mangled-name='pinfeed_settings_texts' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_settings_texts@@PINFEED_1.1'>
      <parameter type-id='6864358d' name='settings'/>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='78c01427' name='count'/>
      <return type-id='13956559'/>
    </function-decl>
    <function-type size-in-bits='64' id='dc53f4b0'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='6c6ca083'/>
      <return type-id='c894953d'/>
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='../src/base/version.c' language='LANG_C11'>
    <function-decl name='pinfeed_version' mangled-name='pinfeed_version' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_version@@PINFEED_1.0'>
      <return type-id='80f4b756'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='../src/device/activity.c' language='LANG_C11'>
    <pointer-type-def type-id='c894953d' size-in-bits='64' id='d8e6b335'/>
    <function-decl name='pinfeed_driver_activity' mangled-name='pinfeed_driver_activity' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_driver_activity@@PINFEED_1.1'>
      <parameter type-id='d8e6b335' name='starting'/>
      <return type-id='9c313c2d'/>
    </function-decl>
    <function-decl name='pinfeed_driver_on_thread' mangled-name='pinfeed_driver_on_thread' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_driver_on_thread@@PINFEED_1.1'>
      <return type-id='80f4b756'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='../src/device/buffer.c' language='LANG_C11'>
    <type-decl name='long int' size-in-bits='64' id='95e97e5e'/>
    <typedef-decl name='__int64_t' type-id='95e97e5e' id='0c9942d2'/>
    <typedef-decl name='int64_t' type-id='0c9942d2' id='9da381c4'/>
    <typedef-decl name='pinfeed_buffer' type-id='1bd85f5d' id='e8092532'/>
    <typedef-decl name='pinfeed_device' type-id='6aeb4cd5' id='d3474892'/>
    <typedef-decl name='pinfeed_event' type-id='dbdfceff' id='b23bae60'/>
    <typedef-decl name='pinfeed_pinned' type-id='04bce26f' id='45f3aa7a'/>
    <qualified-type-def type-id='e8092532' const='yes' id='c2071a42'/>
    <pointer-type-def type-id='c2071a42' size-in-bits='64' id='d92e91b8'/>
    <qualified-type-def type-id='b23bae60' const='yes' id='1578c150'/>
    <pointer-type-def type-id='1578c150' size-in-bits='64' id='4718930e'/>
    <qualified-type-def type-id='45f3aa7a' const='yes' id='e7bd74ea'/>
    <pointer-type-def type-id='e7bd74ea' size-in-bits='64' id='8f3eca40'/>
    <pointer-type-def type-id='e8092532' size-in-bits='64' id='07524feb'/>
    <pointer-type-def type-id='07524feb' size-in-bits='64' id='47938cd3'/>
    <pointer-type-def type-id='d3474892' size-in-bits='64' id='66a8e1d3'/>
    <pointer-type-def type-id='b23bae60' size-in-bits='64' id='3a12f2f7'/>
    <pointer-type-def type-id='3a12f2f7' size-in-bits='64' id='48d451e7'/>
    <pointer-type-def type-id='45f3aa7a' size-in-bits='64' id='1261f657'/>
    <pointer-type-def type-id='1261f657' size-in-bits='64' id='6d3706c7'/>
    <class-decl name='pinfeed_pinned' is-struct='yes' visibility='default' is-declaration-only='yes' id='04bce26f'/>
    <class-decl name='pinfeed_buffer' is-struct='yes' visibility='default' is-declaration-only='yes' id='1bd85f5d'/>
    <class-decl name='pinfeed_event' is-struct='yes' visibility='default' is-declaration-only='yes' id='dbdfceff'/>
    <function-decl name='pinfeed_pinned_create' mangled-name='pinfeed_pinned_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_pinned_create@@PINFEED_1.0'>
      <parameter type-id='66a8e1d3' name='device'/>
      <parameter type-id='b59d7dce' name='bytes'/>
      <parameter type-id='6d3706c7' name='out'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_pinned_destroy' mangled-name='pinfeed_pinned_destroy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_pinned_destroy@@PINFEED_1.0'>
      <parameter type-id='1261f657' name='pinned'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='pinfeed_pinned_data' mangled-name='pinfeed_pinned_data' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_pinned_data@@PINFEED_1.0'>
      <parameter type-id='8f3eca40' name='pinned'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='pinfeed_buffer_adopt' mangled-name='pinfeed_buffer_adopt' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_buffer_adopt@@PINFEED_1.0'>
      <parameter type-id='66a8e1d3' name='device'/>
      <parameter type-id='eaa32e2f' name='handle'/>
      <parameter type-id='b59d7dce' name='bytes'/>
      <parameter type-id='47938cd3' name='out'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_buffer_create' mangled-name='pinfeed_buffer_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_buffer_create@@PINFEED_1.0'>
      <parameter type-id='66a8e1d3' name='device'/>
      <parameter type-id='b59d7dce' name='bytes'/>
      <parameter type-id='47938cd3' name='out'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_buffer_retain' mangled-name='pinfeed_buffer_retain' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_buffer_retain@@PINFEED_1.0'>
      <parameter type-id='07524feb' name='buffer'/>
      <return type-id='07524feb'/>
    </function-decl>
    <function-decl name='pinfeed_buffer_release' mangled-name='pinfeed_buffer_release' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_buffer_release@@PINFEED_1.0'>
      <parameter type-id='07524feb' name='buffer'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='pinfeed_buffer_size' mangled-name='pinfeed_buffer_size' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_buffer_size@@PINFEED_1.0'>
      <parameter type-id='d92e91b8' name='buffer'/>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='pinfeed_buffer_handle' mangled-name='pinfeed_buffer_handle' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_buffer_handle@@PINFEED_1.0'>
      <parameter type-id='d92e91b8' name='buffer'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='pinfeed_buffer_upload' mangled-name='pinfeed_buffer_upload' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_buffer_upload@@PINFEED_1.0'>
      <parameter type-id='07524feb' name='buffer'/>
      <parameter type-id='b59d7dce' name='offset'/>
      <parameter type-id='eaa32e2f' name='data'/>
      <parameter type-id='b59d7dce' name='bytes'/>
      <parameter type-id='48d451e7' name='done'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_buffer_read' mangled-name='pinfeed_buffer_read' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_buffer_read@@PINFEED_1.0'>
      <parameter type-id='07524feb' name='buffer'/>
      <parameter type-id='b59d7dce' name='offset'/>
      <parameter type-id='eaa32e2f' name='data'/>
      <parameter type-id='b59d7dce' name='bytes'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_event_wait' mangled-name='pinfeed_event_wait' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_event_wait@@PINFEED_1.0'>
      <parameter type-id='3a12f2f7' name='event'/>
      <parameter type-id='9da381c4' name='timeout_ms'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_event_handle' mangled-name='pinfeed_event_handle' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_event_handle@@PINFEED_1.0'>
      <parameter type-id='4718930e' name='event'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='pinfeed_event_destroy' mangled-name='pinfeed_event_destroy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_event_destroy@@PINFEED_1.0'>
      <parameter type-id='3a12f2f7' name='event'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <class-decl name='pinfeed_device' is-struct='yes' visibility='default' is-declaration-only='yes' id='6aeb4cd5'/>
  </abi-instr>
  <abi-instr address-size='64' path='../src/device/choose.c' language='LANG_C11'>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='1024' id='e3204322'>
      <subrange length='128' type-id='f0981eeb' id='1eb1687a'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='128' id='ac1fa8c0'>
      <subrange length='16' type-id='f0981eeb' id='848d0938'/>
    </array-type-def>
    <enum-decl name='pinfeed_device_type' id='3d9f4b03'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PINFEED_DEVICE_HOST' value='0'/>
      <enumerator name='PINFEED_DEVICE_CPU' value='1'/>
      <enumerator name='PINFEED_DEVICE_GPU' value='2'/>
      <enumerator name='PINFEED_DEVICE_ACCELERATOR' value='3'/>
    </enum-decl>
    <enum-decl name='pinfeed_field_kind' id='8524a26b'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PINFEED_FIELD_DENSE' value='0'/>
      <enumerator name='PINFEED_FIELD_RAGGED' value='1'/>
      <enumerator name='PINFEED_FIELD_CSR' value='2'/>
      <enumerator name='PINFEED_FIELD_SEQUENCE' value='3'/>
    </enum-decl>
    <enum-decl name='pinfeed_patch_kind' id='ffd123c5'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PINFEED_PATCH_FILL' value='0'/>
      <enumerator name='PINFEED_PATCH_NOISE' value='1'/>
      <enumerator name='PINFEED_PATCH_BLEND' value='2'/>
      <enumerator name='PINFEED_PATCH_PASTE' value='3'/>
    </enum-decl>
    <type-decl name='float' size-in-bits='32' id='a6c45d85'/>
    <array-type-def dimensions='1' type-id='a6c45d85' size-in-bits='128' id='87305fb5'>
      <subrange length='4' type-id='f0981eeb' id='16fe7105'/>
    </array-type-def>
    <class-decl name='pinfeed_array_type' size-in-bits='192' is-struct='yes' visibility='default' id='3e9c6e83'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='dtype' type-id='7a5bdb9c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='ndim' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='shape' type-id='505bed1a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='for_plan' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='136'>
        <var-decl name='reserved' type-id='d3538ec5' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pinfeed_backend' size-in-bits='2240' is-struct='yes' visibility='default' id='f34ce8af'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='version' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='struct_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='count_devices' type-id='8ec338c9' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='describe_device' type-id='2f5c026c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='open_device' type-id='9c03c18d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='close_device' type-id='b7f9d8e6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='create_queue' type-id='d67a2767' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='destroy_queue' type-id='debb4ee8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='flush' type-id='456471d5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='alloc_buffer' type-id='939ebfb9' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='free_buffer' type-id='debb4ee8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='alloc_pinned' type-id='1ab5b8a7' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='free_pinned' type-id='58c2ecf2' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='write' type-id='0d56b653' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='read' type-id='addedc55' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='poll_event' type-id='456471d5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='release_event' type-id='debb4ee8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='watch_event' type-id='cf616cb0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1152'>
        <var-decl name='import_event' type-id='456471d5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1216'>
        <var-decl name='event_times' type-id='d7ae14db' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='alloc_shared' type-id='1ab5b8a7' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1344'>
        <var-decl name='free_shared' type-id='58c2ecf2' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1408'>
        <var-decl name='map' type-id='159e7da7' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1472'>
        <var-decl name='unmap' type-id='22ec4083' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1536'>
        <var-decl name='prepare_plan' type-id='bd72e66f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1600'>
        <var-decl name='run_plan' type-id='b52faa55' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1664'>
        <var-decl name='destroy_plan' type-id='debb4ee8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1728'>
        <var-decl name='problem' type-id='8f576f9b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1792'>
        <var-decl name='retype_buffer' type-id='2c6010ca' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1856'>
        <var-decl name='prepare_kernel' type-id='3c069591' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1920'>
        <var-decl name='run_kernel' type-id='11592103' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1984'>
        <var-decl name='destroy_kernel' type-id='debb4ee8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2048'>
        <var-decl name='prepare_patches' type-id='cb5ec732' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2112'>
        <var-decl name='run_patches' type-id='192775f3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2176'>
        <var-decl name='destroy_patches' type-id='debb4ee8' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pinfeed_backend_device' size-in-bits='3456' is-struct='yes' visibility='default' id='b9d9e49a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='type' type-id='cd55e8ef' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='flags' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='memory_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='max_buffer_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='name' type-id='e3204322' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='vendor' type-id='e3204322' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2304'>
        <var-decl name='driver' type-id='e3204322' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3328'>
        <var-decl name='pci_address' type-id='ac1fa8c0' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pinfeed_event_times' size-in-bits='192' is-struct='yes' visibility='default' id='302b905e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='queued' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='started' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='ended' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pinfeed_kernel' size-in-bits='192' is-struct='yes' visibility='default' id='90da13b8'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='reserved' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='source' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pinfeed_kernel_run' size-in-bits='832' is-struct='yes' visibility='default' id='3d02eb2a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='rows' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='items' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='input' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='output' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='settings' type-id='c5d13f42' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='after' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pinfeed_patch' size-in-bits='384' is-struct='yes' visibility='default' id='f00bbe09'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='key' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='kind' type-id='a192be81' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='row' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='x' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='y' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='width' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='height' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='values' type-id='87305fb5' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pinfeed_patch_target' size-in-bits='448' is-struct='yes' visibility='default' id='8625b703'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='dtype' type-id='7a5bdb9c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='buffer' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='rows' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='channels' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='row_stride' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='y_stride' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='x_stride' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='channel_stride' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pinfeed_plan' size-in-bits='576' is-struct='yes' visibility='default' id='4ecfb7f2'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='kind' type-id='55b0d4af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='input_dtype' type-id='7a5bdb9c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='output_dtype' type-id='7a5bdb9c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='height' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='width' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='channels' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='mean' type-id='bc47ccdc' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='scale' type-id='bc47ccdc' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='normalize_total' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='480'>
        <var-decl name='pad_value' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='swap_rb' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='520'>
        <var-decl name='log1p' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='528'>
        <var-decl name='channels_first' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='536'>
        <var-decl name='reserved' type-id='0f4ddd0b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pinfeed_plan_run' size-in-bits='448' is-struct='yes' visibility='default' id='e6c65630'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='rows' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='input' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='input_offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='output' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='output_height' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='output_width' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='after' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pinfeed_waker' size-in-bits='64' is-struct='yes' visibility='default' id='96fd7f4d'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='wake' type-id='a788df14' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='pinfeed_array_type' type-id='3e9c6e83' id='20abdafe'/>
    <typedef-decl name='pinfeed_backend' type-id='f34ce8af' id='3f16a630'/>
    <typedef-decl name='pinfeed_backend_device' type-id='b9d9e49a' id='55f38e3b'/>
    <typedef-decl name='pinfeed_device_type' type-id='3d9f4b03' id='cd55e8ef'/>
    <typedef-decl name='pinfeed_event_times' type-id='302b905e' id='3dd32a4d'/>
    <typedef-decl name='pinfeed_field_kind' type-id='8524a26b' id='55b0d4af'/>
    <typedef-decl name='pinfeed_kernel' type-id='90da13b8' id='b3ccfccd'/>
    <typedef-decl name='pinfeed_kernel_run' type-id='3d02eb2a' id='2b3dc12f'/>
    <typedef-decl name='pinfeed_patch' type-id='f00bbe09' id='a01609d6'/>
    <typedef-decl name='pinfeed_patch_kind' type-id='ffd123c5' id='a192be81'/>
    <typedef-decl name='pinfeed_patch_target' type-id='8625b703' id='1ae489ae'/>
    <typedef-decl name='pinfeed_plan' type-id='4ecfb7f2' id='c85c21ab'/>
    <typedef-decl name='pinfeed_plan_run' type-id='e6c65630' id='6ad29a59'/>
    <typedef-decl name='pinfeed_waker' type-id='96fd7f4d' id='77a2751e'/>
    <array-type-def dimensions='1' type-id='9c313c2d' size-in-bits='512' id='c5d13f42'>
      <subrange length='8' type-id='f0981eeb' id='56e0c0b1'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='b96825af' size-in-bits='40' id='0f4ddd0b'>
      <subrange length='5' type-id='f0981eeb' id='53010e10'/>
    </array-type-def>
    <pointer-type-def type-id='eddce35f' size-in-bits='64' id='d7ae14db'/>
    <pointer-type-def type-id='47e1f19f' size-in-bits='64' id='8f576f9b'/>
    <qualified-type-def type-id='a6c45d85' const='yes' id='73f3791e'/>
    <pointer-type-def type-id='73f3791e' size-in-bits='64' id='bc47ccdc'/>
    <qualified-type-def type-id='9da381c4' const='yes' id='f07b7694'/>
    <pointer-type-def type-id='f07b7694' size-in-bits='64' id='505bed1a'/>
    <qualified-type-def type-id='20abdafe' const='yes' id='9b9cf96e'/>
    <pointer-type-def type-id='9b9cf96e' size-in-bits='64' id='3c1c660c'/>
    <qualified-type-def type-id='3f16a630' const='yes' id='60eb07e0'/>
    <pointer-type-def type-id='60eb07e0' size-in-bits='64' id='5bfd42fe'/>
    <qualified-type-def type-id='b3ccfccd' const='yes' id='48dafdbd'/>
    <pointer-type-def type-id='48dafdbd' size-in-bits='64' id='47bd34b5'/>
    <qualified-type-def type-id='2b3dc12f' const='yes' id='5927097f'/>
    <pointer-type-def type-id='5927097f' size-in-bits='64' id='ad73b0cf'/>
    <qualified-type-def type-id='a01609d6' const='yes' id='204e5c86'/>
    <pointer-type-def type-id='204e5c86' size-in-bits='64' id='875be2c4'/>
    <qualified-type-def type-id='1ae489ae' const='yes' id='9da735fe'/>
    <pointer-type-def type-id='9da735fe' size-in-bits='64' id='0239bcbc'/>
    <qualified-type-def type-id='c85c21ab' const='yes' id='735da4db'/>
    <pointer-type-def type-id='735da4db' size-in-bits='64' id='8d6aa763'/>
    <qualified-type-def type-id='6ad29a59' const='yes' id='7f996229'/>
    <pointer-type-def type-id='7f996229' size-in-bits='64' id='e1754ab9'/>
    <pointer-type-def type-id='55f38e3b' size-in-bits='64' id='13c5f778'/>
    <pointer-type-def type-id='66a8e1d3' size-in-bits='64' id='94dbbafb'/>
    <pointer-type-def type-id='3dd32a4d' size-in-bits='64' id='b6e7f874'/>
    <pointer-type-def type-id='96fd7f4d' size-in-bits='64' id='1d78fe6d'/>
    <pointer-type-def type-id='77a2751e' size-in-bits='64' id='1d78fe6e'/>
    <pointer-type-def type-id='805082c2' size-in-bits='64' id='2f5c026c'/>
    <pointer-type-def type-id='e2797419' size-in-bits='64' id='9c03c18d'/>
    <pointer-type-def type-id='5ea0628d' size-in-bits='64' id='8ec338c9'/>
    <pointer-type-def type-id='245d7b7b' size-in-bits='64' id='d67a2767'/>
    <pointer-type-def type-id='bd8c0abd' size-in-bits='64' id='3c069591'/>
    <pointer-type-def type-id='020be51b' size-in-bits='64' id='bd72e66f'/>
    <pointer-type-def type-id='47a9e690' size-in-bits='64' id='cb5ec732'/>
    <pointer-type-def type-id='d53c8365' size-in-bits='64' id='939ebfb9'/>
    <pointer-type-def type-id='a475bc93' size-in-bits='64' id='1ab5b8a7'/>
    <pointer-type-def type-id='53404980' size-in-bits='64' id='2c6010ca'/>
    <pointer-type-def type-id='09957969' size-in-bits='64' id='456471d5'/>
    <pointer-type-def type-id='7577d82f' size-in-bits='64' id='11592103'/>
    <pointer-type-def type-id='2ce30627' size-in-bits='64' id='192775f3'/>
    <pointer-type-def type-id='00c96ea1' size-in-bits='64' id='b52faa55'/>
    <pointer-type-def type-id='29395953' size-in-bits='64' id='159e7da7'/>
    <pointer-type-def type-id='fb805057' size-in-bits='64' id='0d56b653'/>
    <pointer-type-def type-id='f635d799' size-in-bits='64' id='addedc55'/>
    <pointer-type-def type-id='31d9cf37' size-in-bits='64' id='22ec4083'/>
    <pointer-type-def type-id='8f92235e' size-in-bits='64' id='90421557'/>
    <pointer-type-def type-id='e3d3eeea' size-in-bits='64' id='a788df14'/>
    <pointer-type-def type-id='c5c76c9c' size-in-bits='64' id='b7f9d8e6'/>
    <pointer-type-def type-id='c039af2e' size-in-bits='64' id='debb4ee8'/>
    <pointer-type-def type-id='9427fc1e' size-in-bits='64' id='cf616cb0'/>
    <pointer-type-def type-id='d3554da0' size-in-bits='64' id='58c2ecf2'/>
    <pointer-type-def type-id='eaa32e2f' size-in-bits='64' id='63e171df'/>
    <function-decl name='pinfeed_backend_find' mangled-name='pinfeed_backend_find' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_backend_find@@PINFEED_1.1'>
      <parameter type-id='80f4b756' name='name'/>
      <return type-id='5bfd42fe'/>
    </function-decl>
    <function-decl name='pinfeed_device_open_for_rank' mangled-name='pinfeed_device_open_for_rank' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_device_open_for_rank@@PINFEED_1.1'>
      <parameter type-id='80f4b756' name='string'/>
      <parameter type-id='8f92235e' name='local_rank'/>
      <parameter type-id='94dbbafb' name='out'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_device_open' mangled-name='pinfeed_device_open' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_device_open@@PINFEED_1.0'>
      <parameter type-id='80f4b756' name='string'/>
      <parameter type-id='94dbbafb' name='out'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-type size-in-bits='64' id='eddce35f'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b6e7f874'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='47e1f19f'>
      <parameter type-id='8f92235e'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='5ea0628d'>
      <parameter type-id='90421557'/>
      <parameter type-id='b608f749'/>
      <return type-id='87d386da'/>
    </function-type>
    <function-type size-in-bits='64' id='805082c2'>
      <parameter type-id='8f92235e'/>
      <parameter type-id='13c5f778'/>
      <parameter type-id='b608f749'/>
      <return type-id='87d386da'/>
    </function-type>
    <function-type size-in-bits='64' id='e2797419'>
      <parameter type-id='8f92235e'/>
      <parameter type-id='63e171df'/>
      <parameter type-id='b608f749'/>
      <return type-id='87d386da'/>
    </function-type>
    <function-type size-in-bits='64' id='245d7b7b'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='c894953d'/>
      <parameter type-id='63e171df'/>
      <parameter type-id='b608f749'/>
      <return type-id='87d386da'/>
    </function-type>
    <function-type size-in-bits='64' id='bd8c0abd'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='47bd34b5'/>
      <parameter type-id='63e171df'/>
      <parameter type-id='b608f749'/>
      <return type-id='87d386da'/>
    </function-type>
    <function-type size-in-bits='64' id='020be51b'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='8d6aa763'/>
      <parameter type-id='63e171df'/>
      <parameter type-id='b608f749'/>
      <return type-id='87d386da'/>
    </function-type>
    <function-type size-in-bits='64' id='47a9e690'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='7a5bdb9c'/>
      <parameter type-id='63e171df'/>
      <parameter type-id='b608f749'/>
      <return type-id='87d386da'/>
    </function-type>
    <function-type size-in-bits='64' id='d53c8365'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='63e171df'/>
      <parameter type-id='b608f749'/>
      <return type-id='87d386da'/>
    </function-type>
    <function-type size-in-bits='64' id='a475bc93'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='63e171df'/>
      <parameter type-id='63e171df'/>
      <parameter type-id='b608f749'/>
      <return type-id='87d386da'/>
    </function-type>
    <function-type size-in-bits='64' id='53404980'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='3c1c660c'/>
      <parameter type-id='b608f749'/>
      <return type-id='87d386da'/>
    </function-type>
    <function-type size-in-bits='64' id='09957969'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b608f749'/>
      <return type-id='87d386da'/>
    </function-type>
    <function-type size-in-bits='64' id='7577d82f'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='ad73b0cf'/>
      <parameter type-id='63e171df'/>
      <parameter type-id='b608f749'/>
      <return type-id='87d386da'/>
    </function-type>
    <function-type size-in-bits='64' id='2ce30627'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='0239bcbc'/>
      <parameter type-id='875be2c4'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='63e171df'/>
      <parameter type-id='b608f749'/>
      <return type-id='87d386da'/>
    </function-type>
    <function-type size-in-bits='64' id='00c96ea1'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='e1754ab9'/>
      <parameter type-id='63e171df'/>
      <parameter type-id='b608f749'/>
      <return type-id='87d386da'/>
    </function-type>
    <function-type size-in-bits='64' id='29395953'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='63e171df'/>
      <parameter type-id='63e171df'/>
      <parameter type-id='b608f749'/>
      <return type-id='87d386da'/>
    </function-type>
    <function-type size-in-bits='64' id='fb805057'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='c894953d'/>
      <parameter type-id='63e171df'/>
      <parameter type-id='b608f749'/>
      <return type-id='87d386da'/>
    </function-type>
    <function-type size-in-bits='64' id='f635d799'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b608f749'/>
      <return type-id='87d386da'/>
    </function-type>
    <function-type size-in-bits='64' id='31d9cf37'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='63e171df'/>
      <parameter type-id='b608f749'/>
      <return type-id='87d386da'/>
    </function-type>
    <function-type size-in-bits='64' id='e3d3eeea'>
      <parameter type-id='1d78fe6d'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='c039af2e'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='9427fc1e'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='1d78fe6e'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='d3554da0'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='../src/device/device.c' language='LANG_C11'>
    <enum-decl name='pinfeed_transfer' id='691c8f0f'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PINFEED_TRANSFER_AUTO' value='0'/>
      <enumerator name='PINFEED_TRANSFER_STAGED' value='1'/>
      <enumerator name='PINFEED_TRANSFER_ZERO_COPY' value='2'/>
    </enum-decl>
    <class-decl name='pinfeed_device_info' size-in-bits='640' is-struct='yes' visibility='default' id='7fc11eb8'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='string' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='backend' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='vendor' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='driver' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='pci_address' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='memory_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='max_buffer_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='type' type-id='cd55e8ef' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='544'>
        <var-decl name='auto_transfer' type-id='cfd981eb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='unified_memory' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='584'>
        <var-decl name='pinned_memory' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='592'>
        <var-decl name='transforms' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='600'>
        <var-decl name='reserved' type-id='0f4ddd0b' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='pinfeed_device_info' type-id='7fc11eb8' id='6d16f313'/>
    <typedef-decl name='pinfeed_transfer' type-id='691c8f0f' id='cfd981eb'/>
    <qualified-type-def type-id='55f38e3b' const='yes' id='baf7888b'/>
    <pointer-type-def type-id='baf7888b' size-in-bits='64' id='f4ac1573'/>
    <qualified-type-def type-id='d3474892' const='yes' id='9a74f0c2'/>
    <pointer-type-def type-id='9a74f0c2' size-in-bits='64' id='0e173d38'/>
    <qualified-type-def type-id='6d16f313' const='yes' id='e2027dc3'/>
    <pointer-type-def type-id='e2027dc3' size-in-bits='64' id='b2ec35cb'/>
    <function-decl name='pinfeed_device_adopt' mangled-name='pinfeed_device_adopt' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_device_adopt@@PINFEED_1.0'>
      <parameter type-id='5bfd42fe' name='backend'/>
      <parameter type-id='8f92235e' name='index'/>
      <parameter type-id='f4ac1573' name='description'/>
      <parameter type-id='eaa32e2f' name='handle'/>
      <parameter type-id='94dbbafb' name='out'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_device_retain' mangled-name='pinfeed_device_retain' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_device_retain@@PINFEED_1.0'>
      <parameter type-id='66a8e1d3' name='device'/>
      <return type-id='66a8e1d3'/>
    </function-decl>
    <function-decl name='pinfeed_device_release' mangled-name='pinfeed_device_release' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_device_release@@PINFEED_1.0'>
      <parameter type-id='66a8e1d3' name='device'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='pinfeed_device_get_info' mangled-name='pinfeed_device_get_info' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_device_get_info@@PINFEED_1.0'>
      <parameter type-id='0e173d38' name='device'/>
      <return type-id='b2ec35cb'/>
    </function-decl>
    <function-decl name='pinfeed_device_backend' mangled-name='pinfeed_device_backend' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_device_backend@@PINFEED_1.0'>
      <parameter type-id='0e173d38' name='device'/>
      <return type-id='5bfd42fe'/>
    </function-decl>
    <function-decl name='pinfeed_device_handle' mangled-name='pinfeed_device_handle' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_device_handle@@PINFEED_1.0'>
      <parameter type-id='0e173d38' name='device'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='pinfeed_device_flags' mangled-name='pinfeed_device_flags' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_device_flags@@PINFEED_1.0'>
      <parameter type-id='0e173d38' name='device'/>
      <return type-id='9c313c2d'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='../src/device/list.c' language='LANG_C11'>
    <typedef-decl name='pinfeed_device_list' type-id='ba4a3d0c' id='06db473f'/>
    <qualified-type-def type-id='06db473f' const='yes' id='9486b92f'/>
    <pointer-type-def type-id='9486b92f' size-in-bits='64' id='d51542df'/>
    <pointer-type-def type-id='06db473f' size-in-bits='64' id='5a205b6a'/>
    <pointer-type-def type-id='5a205b6a' size-in-bits='64' id='20efa5c0'/>
    <class-decl name='pinfeed_device_list' is-struct='yes' visibility='default' is-declaration-only='yes' id='ba4a3d0c'/>
    <function-decl name='pinfeed_device_list_create' mangled-name='pinfeed_device_list_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_device_list_create@@PINFEED_1.0'>
      <parameter type-id='20efa5c0' name='out'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_device_list_destroy' mangled-name='pinfeed_device_list_destroy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_device_list_destroy@@PINFEED_1.0'>
      <parameter type-id='5a205b6a' name='list'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='pinfeed_device_list_get' mangled-name='pinfeed_device_list_get' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_device_list_get@@PINFEED_1.0'>
      <parameter type-id='d51542df' name='list'/>
      <parameter type-id='b59d7dce' name='index'/>
      <return type-id='b2ec35cb'/>
    </function-decl>
    <function-decl name='pinfeed_device_list_problem' mangled-name='pinfeed_device_list_problem' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_device_list_problem@@PINFEED_1.0'>
      <parameter type-id='d51542df' name='list'/>
      <parameter type-id='b59d7dce' name='index'/>
      <return type-id='80f4b756'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='../src/device/registry.c' language='LANG_C11'>
    <function-decl name='pinfeed_backend_register' mangled-name='pinfeed_backend_register' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_backend_register@@PINFEED_1.0'>
      <parameter type-id='5bfd42fe' name='backend'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='../src/formats/table/table.c' language='LANG_C11'>
    <enum-decl name='pinfeed_table_format' id='aec6cd3a'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PINFEED_TABLE_PARQUET' value='0'/>
      <enumerator name='PINFEED_TABLE_ARROW_FILE' value='1'/>
      <enumerator name='PINFEED_TABLE_ARROW_STREAM' value='2'/>
    </enum-decl>
    <class-decl name='pinfeed_table_file' size-in-bits='384' is-struct='yes' visibility='default' id='7a598036'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='format' type-id='968b6896' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='reserved' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='path' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='file' type-id='6b7fabd3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='group_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='spill_dir' type-id='80f4b756' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='pinfeed_table_file' type-id='7a598036' id='608b983f'/>
    <typedef-decl name='pinfeed_table_format' type-id='aec6cd3a' id='968b6896'/>
    <typedef-decl name='pinfeed_table_reader' type-id='99242b7b' id='cb91b1f2'/>
    <qualified-type-def type-id='608b983f' const='yes' id='9a63174f'/>
    <pointer-type-def type-id='9a63174f' size-in-bits='64' id='6efdd3ff'/>
    <pointer-type-def type-id='4ac8249c' size-in-bits='64' id='e0156697'/>
    <pointer-type-def type-id='cb91b1f2' size-in-bits='64' id='d8e431f3'/>
    <class-decl name='pinfeed_file' is-struct='yes' visibility='default' is-declaration-only='yes' id='5b3c9024'/>
    <function-decl name='pinfeed_table_reader_register' mangled-name='pinfeed_table_reader_register' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_table_reader_register@@PINFEED_1.1'>
      <parameter type-id='d8e431f3' name='reader'/>
      <parameter type-id='eaa32e2f' name='user'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-type size-in-bits='64' id='99242b7b'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='6efdd3ff'/>
      <parameter type-id='e0156697'/>
      <parameter type-id='b608f749'/>
      <return type-id='87d386da'/>
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='../src/loader/batch.c' language='LANG_C11'>
    <class-decl name='pinfeed_batch_info' size-in-bits='448' is-struct='yes' visibility='default' id='32e36d30'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='epoch' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='position' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='rows' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='samples' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='indices' type-id='505bed1a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='padding' type-id='cfe2266a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='field_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='device' type-id='66a8e1d3' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pinfeed_tensor' size-in-bits='1344' is-struct='yes' visibility='default' id='afed3504'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='dtype' type-id='7a5bdb9c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='ndim' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='shape' type-id='0a5bb98a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1152'>
        <var-decl name='handle' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1216'>
        <var-decl name='offset' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='bytes' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='pinfeed_batch' type-id='f7b14b5c' id='18c07cd0'/>
    <typedef-decl name='pinfeed_batch_info' type-id='32e36d30' id='0300b80d'/>
    <typedef-decl name='pinfeed_tensor' type-id='afed3504' id='3d6fa181'/>
    <qualified-type-def type-id='c894953d' const='yes' id='4ab96a04'/>
    <pointer-type-def type-id='4ab96a04' size-in-bits='64' id='cfe2266a'/>
    <qualified-type-def type-id='18c07cd0' const='yes' id='12ba68a0'/>
    <pointer-type-def type-id='12ba68a0' size-in-bits='64' id='0572913e'/>
    <qualified-type-def type-id='0300b80d' const='yes' id='8755bddd'/>
    <pointer-type-def type-id='8755bddd' size-in-bits='64' id='02fa0bd5'/>
    <qualified-type-def type-id='3d6fa181' const='yes' id='90fc43b1'/>
    <pointer-type-def type-id='90fc43b1' size-in-bits='64' id='d81e6d01'/>
    <pointer-type-def type-id='18c07cd0' size-in-bits='64' id='12ab688b'/>
    <class-decl name='pinfeed_device' is-struct='yes' visibility='default' is-declaration-only='yes' id='6aeb4cd6'/>
    <function-decl name='pinfeed_batch_get_info' mangled-name='pinfeed_batch_get_info' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_batch_get_info@@PINFEED_1.0'>
      <parameter type-id='0572913e' name='batch'/>
      <return type-id='02fa0bd5'/>
    </function-decl>
    <function-decl name='pinfeed_batch_field' mangled-name='pinfeed_batch_field' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_batch_field@@PINFEED_1.0'>
      <parameter type-id='0572913e' name='batch'/>
      <parameter type-id='b59d7dce' name='index'/>
      <return type-id='d81e6d01'/>
    </function-decl>
    <function-decl name='pinfeed_batch_find_field' mangled-name='pinfeed_batch_find_field' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_batch_find_field@@PINFEED_1.0'>
      <parameter type-id='0572913e' name='batch'/>
      <parameter type-id='80f4b756' name='name'/>
      <return type-id='d81e6d01'/>
    </function-decl>
    <function-decl name='pinfeed_batch_text' mangled-name='pinfeed_batch_text' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_batch_text@@PINFEED_1.1'>
      <parameter type-id='0572913e' name='batch'/>
      <parameter type-id='b59d7dce' name='field'/>
      <parameter type-id='8f92235e' name='row'/>
      <parameter type-id='78c01427' name='size'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='pinfeed_batch_read' mangled-name='pinfeed_batch_read' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_batch_read@@PINFEED_1.0'>
      <parameter type-id='0572913e' name='batch'/>
      <parameter type-id='80f4b756' name='field'/>
      <parameter type-id='eaa32e2f' name='data'/>
      <parameter type-id='b59d7dce' name='capacity'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_batch_detach' mangled-name='pinfeed_batch_detach' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_batch_detach@@PINFEED_1.0'>
      <parameter type-id='12ab688b' name='batch'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_batch_keep_fields' mangled-name='pinfeed_batch_keep_fields' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_batch_keep_fields@@PINFEED_1.1'>
      <parameter type-id='12ab688b' name='batch'/>
      <parameter type-id='cfe2266a' name='keep'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_batch_release' mangled-name='pinfeed_batch_release' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_batch_release@@PINFEED_1.0'>
      <parameter type-id='12ab688b' name='batch'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='pinfeed_batch_release_after' mangled-name='pinfeed_batch_release_after' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_batch_release_after@@PINFEED_1.0'>
      <parameter type-id='12ab688b' name='batch'/>
      <parameter type-id='eaa32e2f' name='event'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <class-decl name='pinfeed_batch' is-struct='yes' visibility='default' is-declaration-only='yes' id='f7b14b5c'/>
  </abi-instr>
  <abi-instr address-size='64' path='../src/loader/statistics.c' language='LANG_C11'>
    <enum-decl name='pinfeed_stage' id='8853cb2a'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PINFEED_STAGE_CONSUMER' value='0'/>
      <enumerator name='PINFEED_STAGE_READ' value='1'/>
      <enumerator name='PINFEED_STAGE_DECODE' value='2'/>
      <enumerator name='PINFEED_STAGE_TRANSFORM' value='3'/>
      <enumerator name='PINFEED_STAGE_TRANSFER' value='4'/>
    </enum-decl>
    <typedef-decl name='pinfeed_stage' type-id='8853cb2a' id='9be12c06'/>
    <function-decl name='pinfeed_stage_name' mangled-name='pinfeed_stage_name' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_stage_name@@PINFEED_1.0'>
      <parameter type-id='9be12c06' name='stage'/>
      <return type-id='80f4b756'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='../src/order/ranks.c' language='LANG_C11'>
    <class-decl name='pinfeed_ranks' size-in-bits='256' is-struct='yes' visibility='default' id='d7b6e09c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='rank' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='world_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='local_rank' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='local_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='reserved' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='contiguous_ranks' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='200'>
        <var-decl name='reserved2' type-id='d3538ec5' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='__uint8_t' type-id='002ac4a6' id='c51d6389'/>
    <typedef-decl name='pinfeed_ranks' type-id='d7b6e09c' id='ec24b7bf'/>
    <typedef-decl name='uint8_t' type-id='c51d6389' id='b96825af'/>
    <array-type-def dimensions='1' type-id='b96825af' size-in-bits='56' id='d3538ec5'>
      <subrange length='7' type-id='f0981eeb' id='16fc326e'/>
    </array-type-def>
    <type-decl name='unsigned char' size-in-bits='8' id='002ac4a6'/>
    <pointer-type-def type-id='ec24b7bf' size-in-bits='64' id='7ff3f9fa'/>
    <function-decl name='pinfeed_ranks_from_launcher' mangled-name='pinfeed_ranks_from_launcher' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_ranks_from_launcher@@PINFEED_1.0'>
      <parameter type-id='7ff3f9fa' name='ranks'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='../src/source/arrays.c' language='LANG_C11'>
    <array-type-def dimensions='1' type-id='9da381c4' size-in-bits='1024' id='0a5bb98a'>
      <subrange length='16' type-id='f0981eeb' id='848d0938'/>
    </array-type-def>
    <class-decl name='pinfeed_array' size-in-bits='1600' is-struct='yes' visibility='default' id='658d4286'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='dtype' type-id='7a5bdb9c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='ndim' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='reserved' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='shape' type-id='0a5bb98a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='strides' type-id='505bed1a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1344'>
        <var-decl name='row_pointers' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1408'>
        <var-decl name='columns' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1472'>
        <var-decl name='stored_values' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1536'>
        <var-decl name='row_pointer_dtype' type-id='7a5bdb9c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1568'>
        <var-decl name='column_dtype' type-id='7a5bdb9c' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='pinfeed_array' type-id='658d4286' id='f725e855'/>
    <qualified-type-def type-id='f725e855' const='yes' id='bcebffe5'/>
    <pointer-type-def type-id='bcebffe5' size-in-bits='64' id='3683b2dd'/>
    <function-decl name='pinfeed_source_from_arrays' mangled-name='pinfeed_source_from_arrays' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_source_from_arrays@@PINFEED_1.0'>
      <parameter type-id='3683b2dd' name='arrays'/>
      <parameter type-id='b59d7dce' name='count'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='../src/source/callbacks.c' language='LANG_C11'>
    <enum-decl name='pinfeed_role' id='adc06a54'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='PINFEED_ROLE_NONE' value='0'/>
      <enumerator name='PINFEED_ROLE_IMAGE' value='1'/>
      <enumerator name='PINFEED_ROLE_MASK' value='2'/>
      <enumerator name='PINFEED_ROLE_BOXES' value='3'/>
      <enumerator name='PINFEED_ROLE_TEXT' value='4'/>
    </enum-decl>
    <array-type-def dimensions='1' type-id='9da381c4' size-in-bits='960' id='4a5e5ce1'>
      <subrange length='15' type-id='f0981eeb' id='8484ba73'/>
    </array-type-def>
    <class-decl name='pinfeed_callbacks' size-in-bits='640' is-struct='yes' visibility='default' id='4ef60a8f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='reserved' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='fields' type-id='70607d6a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='field_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='length' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='fingerprint' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='user' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='read' type-id='b5796ec4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='next' type-id='8f8bdca3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='restart' type-id='79a31413' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='destroy' type-id='b7f9d8e6' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pinfeed_field' size-in-bits='1600' is-struct='yes' visibility='default' id='18f24fc7'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='kind' type-id='55b0d4af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='dtype' type-id='7a5bdb9c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='ndim' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='shape' type-id='4a5e5ce1' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1152'>
        <var-decl name='max_stored_values' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1216'>
        <var-decl name='class_names' type-id='13956559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='class_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1344'>
        <var-decl name='column_names' type-id='13956559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1408'>
        <var-decl name='pad_value' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1440'>
        <var-decl name='role' type-id='54071ba8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1472'>
        <var-decl name='view_of' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1536'>
        <var-decl name='batch_dtype' type-id='7a5bdb9c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1568'>
        <var-decl name='sample_rate' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='pinfeed_row' size-in-bits='128' is-struct='yes' visibility='default' id='e57079db'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='height' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='width' type-id='8f92235e' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='pinfeed_callbacks' type-id='4ef60a8f' id='e7460a70'/>
    <typedef-decl name='pinfeed_field' type-id='18f24fc7' id='5f983b94'/>
    <typedef-decl name='pinfeed_role' type-id='adc06a54' id='54071ba8'/>
    <typedef-decl name='pinfeed_row' type-id='e57079db' id='6b0666bc'/>
    <qualified-type-def type-id='e7460a70' const='yes' id='b46f7040'/>
    <pointer-type-def type-id='b46f7040' size-in-bits='64' id='756df6de'/>
    <qualified-type-def type-id='5f983b94' const='yes' id='0a541704'/>
    <pointer-type-def type-id='0a541704' size-in-bits='64' id='70607d6a'/>
    <pointer-type-def type-id='6b0666bc' size-in-bits='64' id='fe853b8b'/>
    <pointer-type-def type-id='ae1daa67' size-in-bits='64' id='8f8bdca3'/>
    <pointer-type-def type-id='76d053ea' size-in-bits='64' id='b5796ec4'/>
    <pointer-type-def type-id='1fdf2a67' size-in-bits='64' id='79a31413'/>
    <function-decl name='pinfeed_source_from_callbacks' mangled-name='pinfeed_source_from_callbacks' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_source_from_callbacks@@PINFEED_1.0'>
      <parameter type-id='756df6de' name='callbacks'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-type size-in-bits='64' id='76d053ea'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='fe853b8b'/>
      <parameter type-id='b608f749'/>
      <return type-id='87d386da'/>
    </function-type>
    <function-type size-in-bits='64' id='ae1daa67'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='fe853b8b'/>
      <parameter type-id='b608f749'/>
      <return type-id='87d386da'/>
    </function-type>
    <function-type size-in-bits='64' id='1fdf2a67'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='b608f749'/>
      <return type-id='87d386da'/>
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='../src/source/concat.c' language='LANG_C11'>
    <function-decl name='pinfeed_source_concat' mangled-name='pinfeed_source_concat' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_source_concat@@PINFEED_1.0'>
      <parameter type-id='b59d7dce' name='count'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='../src/source/fields.c' language='LANG_C11'>
    <function-decl name='pinfeed_source_find_field' mangled-name='pinfeed_source_find_field' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_source_find_field@@PINFEED_1.0'>
      <parameter type-id='80f4b756' name='name'/>
      <return type-id='70607d6a'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='../src/source/given.c' language='LANG_C11'>
    <function-decl name='pinfeed_source_for_rows' mangled-name='pinfeed_source_for_rows' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_source_for_rows@@PINFEED_1.1'>
      <parameter type-id='70607d6a' name='field'/>
      <parameter type-id='8f92235e' name='most_rows'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='../src/source/join.c' language='LANG_C11'>
    <function-decl name='pinfeed_source_join' mangled-name='pinfeed_source_join' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_source_join@@PINFEED_1.0'>
      <parameter type-id='b59d7dce' name='count'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='../src/source/lazy.c' language='LANG_C11'>
    <class-decl name='pinfeed_lazy_array' size-in-bits='1472' is-struct='yes' visibility='default' id='20fecd0d'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='dtype' type-id='7a5bdb9c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='ndim' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='reserved' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='shape' type-id='0a5bb98a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1216'>
        <var-decl name='user' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='read' type-id='382aa83a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1344'>
        <var-decl name='pick' type-id='3199353a' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='pinfeed_lazy_array' type-id='20fecd0d' id='0430b6dc'/>
    <qualified-type-def type-id='0430b6dc' const='yes' id='7194e1ac'/>
    <pointer-type-def type-id='7194e1ac' size-in-bits='64' id='535f05f2'/>
    <pointer-type-def type-id='3c84ba98' size-in-bits='64' id='382aa83a'/>
    <pointer-type-def type-id='908a5848' size-in-bits='64' id='3199353a'/>
    <function-decl name='pinfeed_source_from_lazy_array' mangled-name='pinfeed_source_from_lazy_array' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_source_from_lazy_array@@PINFEED_1.1'>
      <parameter type-id='535f05f2' name='sized'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-type size-in-bits='64' id='3c84ba98'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b608f749'/>
      <return type-id='87d386da'/>
    </function-type>
    <function-type size-in-bits='64' id='908a5848'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b608f749'/>
      <return type-id='87d386da'/>
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='../src/source/mix.c' language='LANG_C11'>
    <function-decl name='pinfeed_source_mix' mangled-name='pinfeed_source_mix' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_source_mix@@PINFEED_1.1'>
      <parameter type-id='a6370261' name='weights'/>
      <parameter type-id='b59d7dce' name='count'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_source_mixed_count' mangled-name='pinfeed_source_mixed_count' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_source_mixed_count@@PINFEED_1.1'>
      <return type-id='b59d7dce'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='../src/source/source.c' language='LANG_C11'>
    <typedef-decl name='pinfeed_contents_visitor' type-id='b8a645a3' id='a045b4bf'/>
    <pointer-type-def type-id='a045b4bf' size-in-bits='64' id='5129b744'/>
    <function-decl name='pinfeed_source_retain' mangled-name='pinfeed_source_retain' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_source_retain@@PINFEED_1.0'>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='pinfeed_source_release' mangled-name='pinfeed_source_release' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_source_release@@PINFEED_1.0'>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='pinfeed_source_take_warning' mangled-name='pinfeed_source_take_warning' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_source_take_warning@@PINFEED_1.1'>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='pinfeed_source_list_contents' mangled-name='pinfeed_source_list_contents' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_source_list_contents@@PINFEED_1.1'>
      <parameter type-id='5129b744' name='visit'/>
      <parameter type-id='eaa32e2f' name='user'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_source_length' mangled-name='pinfeed_source_length' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_source_length@@PINFEED_1.0'>
      <return type-id='9da381c4'/>
    </function-decl>
    <function-decl name='pinfeed_source_format' mangled-name='pinfeed_source_format' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_source_format@@PINFEED_1.0'>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='pinfeed_source_field_count' mangled-name='pinfeed_source_field_count' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_source_field_count@@PINFEED_1.0'>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='pinfeed_source_field' mangled-name='pinfeed_source_field' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_source_field@@PINFEED_1.0'>
      <parameter type-id='b59d7dce' name='index'/>
      <return type-id='70607d6a'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='../src/source/subset.c' language='LANG_C11'>
    <function-decl name='pinfeed_source_subset' mangled-name='pinfeed_source_subset' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_source_subset@@PINFEED_1.0'>
      <parameter type-id='505bed1a' name='indices'/>
      <parameter type-id='b59d7dce' name='count'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='../src/source/verify.c' language='LANG_C11'>
    <pointer-type-def type-id='87f8b6d0' size-in-bits='64' id='e5174522'/>
    <qualified-type-def type-id='e366751e' const='yes' id='907f3b6e'/>
    <pointer-type-def type-id='907f3b6e' size-in-bits='64' id='bc4a4c0c'/>
    <function-decl name='pinfeed_source_verify' mangled-name='pinfeed_source_verify' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_source_verify@@PINFEED_1.0'>
      <parameter type-id='e5174522' name='report'/>
      <parameter type-id='eaa32e2f' name='user'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-type size-in-bits='64' id='87f8b6d0'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='bc4a4c0c'/>
      <return type-id='c894953d'/>
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='../src/storage/cache_folder.c' language='LANG_C11'>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='32768' id='d16c6df4'>
      <subrange length='4096' type-id='f0981eeb' id='bc1b5ddc'/>
    </array-type-def>
    <class-decl name='pinfeed_cache_info' size-in-bits='33024' is-struct='yes' visibility='default' id='89ca1a2e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='reserved' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='data_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='index_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='limit_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='folder' type-id='d16c6df4' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='pinfeed_cache_info' type-id='89ca1a2e' id='af491bb3'/>
    <pointer-type-def type-id='af491bb3' size-in-bits='64' id='0df47304'/>
    <class-decl name='pinfeed_settings' is-struct='yes' visibility='default' is-declaration-only='yes' id='fe0f34f1'/>
    <function-decl name='pinfeed_cache_get_info' mangled-name='pinfeed_cache_get_info' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_cache_get_info@@PINFEED_1.1'>
      <parameter type-id='6864358d' name='settings'/>
      <parameter type-id='0df47304' name='info'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
    <function-decl name='pinfeed_cache_clear' mangled-name='pinfeed_cache_clear' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_cache_clear@@PINFEED_1.1'>
      <parameter type-id='6864358d' name='settings'/>
      <parameter type-id='0df47304' name='cleared'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='../src/topology/placement.c' language='LANG_C11'>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='2048' id='d1617432'>
      <subrange length='256' type-id='f0981eeb' id='36e5b9fa'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='4096' id='9b924fd5'>
      <subrange length='512' type-id='f0981eeb' id='c11630dd'/>
    </array-type-def>
    <type-decl name='int' size-in-bits='32' id='95e97e5f'/>
    <class-decl name='pinfeed_locality' size-in-bits='6272' is-struct='yes' visibility='default' id='e6b50d54'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='struct_size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='package' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='memory_node' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='cpu_count' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='cpus' type-id='9b924fd5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='4224'>
        <var-decl name='note' type-id='d1617432' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='__int32_t' type-id='95e97e5f' id='33f57a65'/>
    <typedef-decl name='int32_t' type-id='33f57a65' id='3ff5601b'/>
    <typedef-decl name='pinfeed_locality' type-id='e6b50d54' id='2c6c9295'/>
    <pointer-type-def type-id='2c6c9295' size-in-bits='64' id='81f5c072'/>
    <function-decl name='pinfeed_device_locate' mangled-name='pinfeed_device_locate' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pinfeed_device_locate@@PINFEED_1.0'>
      <parameter type-id='b2ec35cb' name='info'/>
      <parameter type-id='80f4b756' name='topology'/>
      <parameter type-id='81f5c072' name='locality'/>
      <parameter type-id='b608f749' name='error'/>
      <return type-id='87d386da'/>
    </function-decl>
  </abi-instr>
</abi-corpus>
